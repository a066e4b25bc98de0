#pragma once
#extension GL_EXT_mesh_shader : require

#include "scene.glsl"

layout(set = 1, binding = 0) readonly buffer Tiles {
    vec4 centers[];
};

struct Survivor {
    uint tile;
};

taskPayloadSharedEXT Survivor survivor;
