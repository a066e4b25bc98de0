#version 450

layout(push_constant) uniform Draw {
    mat4 model;
    float scale;
} draw;

layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;

layout(location = 0) out vec2 out_uv;

void main() {
    gl_Position = draw.model * vec4(position * draw.scale, 1.0);
    out_uv = uv;
}
