#version 450

layout(constant_id = 0) const float LEVEL = 4.0;

layout(vertices = 3) out;

layout(location = 0) in vec2 uv[];

layout(location = 0) out vec2 out_uv[];

void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    out_uv[gl_InvocationID] = uv[gl_InvocationID];
    gl_TessLevelOuter[gl_InvocationID] = LEVEL;
    gl_TessLevelInner[0] = LEVEL;
}
