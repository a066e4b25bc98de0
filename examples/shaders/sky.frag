#version 330 core

uniform samplerCube stars;
uniform vec3 horizon = vec3(0.8, 0.6, 0.5);

in vec3 direction;

out vec4 color;

void main() {
    float height = clamp(normalize(direction).y, 0.0, 1.0);
    color = vec4(mix(horizon, texture(stars, direction).rgb, height), 1.0);
}
