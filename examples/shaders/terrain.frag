#version 450 core
#include "include/lighting.glsl"

layout(early_fragment_tests) in;

layout(location = 4, binding = 1) uniform sampler2D layers[2];
layout(location = 8) uniform vec3 wire_color;

in Surface {
    vec3 position;
    flat vec3 normal;
    noperspective vec3 edge_distance;
} surface;

layout(location = 0) out vec4 color;

void main() {
    vec3 rock = texture(layers[0], surface.position.xz).rgb;
    vec3 grass = texture(layers[1], surface.position.xz).rgb;
    vec3 lit = shade(surface.position, surface.normal, mix(rock, grass, surface.normal.y));
    vec3 edge = smoothstep(0.0, 0.02, surface.edge_distance);
    color = vec4(mix(wire_color, lit, min(edge.x, min(edge.y, edge.z))), 1.0);
}
