#version 450
// Draws each triangle into two layers.

layout(triangles, invocations = 2) in;
layout(triangle_strip, max_vertices = 3) out;

layout(location = 0) in vec2 uv[];

layout(location = 0) out vec2 out_uv;

void main() {
    for (int i = 0; i < 3; i++) {
        gl_Layer = gl_InvocationID;
        gl_Position = gl_in[i].gl_Position;
        out_uv = uv[i];
        EmitVertex();
    }
}
