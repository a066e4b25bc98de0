#version 450

layout(constant_id = 1) const bool CUT_OUT = false;

layout(set = 1, binding = 0) uniform sampler linear;
layout(set = 1, binding = 1) uniform texture2D layers[2];
layout(set = 2, binding = 0, input_attachment_index = 0) uniform subpassInput behind;

layout(location = 0) in vec2 uv;

layout(location = 0) out vec4 color;

void main() {
    vec4 top = texture(sampler2D(layers[0], linear), uv) * texture(sampler2D(layers[1], linear), uv);
    if (CUT_OUT && top.a < 0.5) {
        discard;
    }
    color = mix(subpassLoad(behind), top, top.a);
}
