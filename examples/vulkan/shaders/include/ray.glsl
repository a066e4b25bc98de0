#pragma once
#extension GL_EXT_ray_tracing : require

#include "scene.glsl"

struct Ray {
    vec3 color;
    float distance;
};
