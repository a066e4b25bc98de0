#version 460
#include <ray.glsl>

layout(location = 0) rayPayloadInEXT Ray ray;

void main() {
    ray = Ray(mix(vec3(1.0), vec3(0.3, 0.5, 0.9), gl_WorldRayDirectionEXT.y), gl_RayTmaxEXT);
}
