#ifndef CAMERA_GLSL
#define CAMERA_GLSL

layout(std140, binding = 0) uniform Camera {
    mat4 view_projection;
    vec3 eye;
    float time;
} camera;

#endif
