#version 450
// Each value of VARIANT gives other machine code, of one of twelve sizes.
layout(constant_id = 0) const uint VARIANT = 0;
layout(local_size_x = 64) in;
layout(binding = 0) buffer Samples { vec4 samples[]; };

void main() {
    vec4 sum = samples[gl_GlobalInvocationID.x];
    for (uint tap = 0; tap <= VARIANT % 12; tap++) {
        vec4 near = samples[gl_GlobalInvocationID.x + tap * VARIANT];
        sum = mix(sum, normalize(near) * sin(sum.yzwx + float(VARIANT + tap)), near.w);
    }
    samples[gl_GlobalInvocationID.x] = sum;
}
