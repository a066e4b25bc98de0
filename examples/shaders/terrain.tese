#version 450 core
#include "include/camera.glsl"

layout(quads, fractional_odd_spacing, cw) in;

layout(location = 1, binding = 0) uniform sampler2D heights;

layout(location = 0) in vec2 patch_corner[];

layout(location = 0) out vec3 ground;

void main() {
    vec2 near = mix(patch_corner[0], patch_corner[1], gl_TessCoord.x);
    vec2 far = mix(patch_corner[3], patch_corner[2], gl_TessCoord.x);
    vec2 position = mix(near, far, gl_TessCoord.y);
    ground = vec3(position.x, textureLod(heights, position, 0.0).r, position.y);
    gl_Position = camera.view_projection * vec4(ground, 1.0);
}
