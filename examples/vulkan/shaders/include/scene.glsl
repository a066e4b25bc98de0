#pragma once

layout(set = 0, binding = 0) uniform Scene {
    mat4 view_projection;
    mat4 screen_to_world;
    vec3 eye;
    vec3 sun;
} scene;
