#ifndef LIGHTING_GLSL
#define LIGHTING_GLSL

#include "camera.glsl"

#ifndef LIGHT_COUNT
#define LIGHT_COUNT 2
#endif

struct Light {
    vec3 position;
    vec3 color;
};

layout(std140, binding = 1) uniform Lights {
    Light lights[LIGHT_COUNT];
    bool highlights;
};

vec3 shade(vec3 position, vec3 normal, vec3 albedo) {
    vec3 to_eye = normalize(camera.eye - position);
    vec3 sum = vec3(0.0);
    for (int i = 0; i < LIGHT_COUNT; i++) {
        vec3 to_light = normalize(lights[i].position - position);
        float gloss = pow(max(dot(normal, normalize(to_light + to_eye)), 0.0), 32.0);
        sum += lights[i].color * (albedo * max(dot(normal, to_light), 0.0) + float(highlights) * gloss);
    }
    return sum;
}

#endif
