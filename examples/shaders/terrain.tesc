#version 450 core
#include "include/camera.glsl"

layout(vertices = 4) out;

layout(location = 0) uniform float detail;

layout(location = 0) in vec2 corner[];

layout(location = 0) out vec2 patch_corner[];

void main() {
    patch_corner[gl_InvocationID] = corner[gl_InvocationID];
    float level = clamp(detail / distance(camera.eye.xz, corner[gl_InvocationID]), 1.0, 64.0);
    gl_TessLevelOuter[gl_InvocationID] = level;
    if (gl_InvocationID < 2) {
        gl_TessLevelInner[gl_InvocationID] = level;
    }
}
