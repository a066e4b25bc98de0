#version 450 core
// Moves particles by transform feedback, with nothing drawn.

layout(location = 0) uniform float time_step;
layout(location = 1) uniform vec3 gravity = vec3(0.0, -9.8, 0.0);

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 velocity;
layout(location = 2) in float age;

layout(xfb_buffer = 0, xfb_stride = 32) out;
layout(xfb_buffer = 0, xfb_offset = 0) out vec3 next_position;
layout(xfb_buffer = 0, xfb_offset = 16) out vec3 next_velocity;
layout(xfb_buffer = 1, xfb_offset = 0) out float next_age;

void main() {
    next_velocity = velocity + gravity * time_step;
    next_position = position + next_velocity * time_step;
    next_age = age + time_step;
}
