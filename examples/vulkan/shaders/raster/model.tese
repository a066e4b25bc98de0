#version 450
#include <scene.glsl>

layout(triangles, equal_spacing, ccw) in;

layout(location = 0) in vec2 uv[];

layout(location = 0) out vec2 out_uv;

void main() {
    mat3x4 corners = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position);
    gl_Position = scene.view_projection * (corners * gl_TessCoord);
    out_uv = mat3x2(uv[0], uv[1], uv[2]) * gl_TessCoord;
}
