#version 460
#include <ray.glsl>

layout(shaderRecordEXT) buffer Material {
    vec3 albedo;
} material;

layout(location = 0) rayPayloadInEXT Ray ray;
layout(location = 0) callableDataEXT vec3 normal_then_light;

hitAttributeEXT vec3 normal;

void main() {
    normal_then_light = normal;
    executeCallableEXT(0, 0);
    ray = Ray(material.albedo * normal_then_light, gl_HitTEXT);
}
