#version 450

layout(local_size_x = 64, local_size_x_id = 0) in;

layout(push_constant) uniform Job {
    float factor;
} job;

layout(set = 0, binding = 0) buffer Numbers {
    float numbers[];
};

void main() {
    if (gl_GlobalInvocationID.x < numbers.length()) {
        numbers[gl_GlobalInvocationID.x] *= job.factor;
    }
}
