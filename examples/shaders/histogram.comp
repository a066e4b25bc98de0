#version 450 core
// Counts an image's pixels by brightness.

layout(local_size_x = 16, local_size_y = 16) in;

layout(binding = 0, rgba8) readonly uniform image2D picture;
layout(binding = 0, offset = 0) uniform atomic_uint overexposed;

layout(std430, binding = 0) buffer Histogram {
    uint bins[];
};

shared uint tile_bins[256];

void main() {
    tile_bins[gl_LocalInvocationIndex] = 0u;
    barrier();
    vec3 color = imageLoad(picture, ivec2(gl_GlobalInvocationID.xy)).rgb;
    uint bin = uint(dot(color, vec3(0.2126, 0.7152, 0.0722)) * 255.0);
    atomicAdd(tile_bins[bin], 1u);
    if (bin == 255u) {
        atomicCounterIncrement(overexposed);
    }
    barrier();
    atomicAdd(bins[gl_LocalInvocationIndex], tile_bins[gl_LocalInvocationIndex]);
}
