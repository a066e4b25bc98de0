#version 450 core
// A tessellated height field with its wireframe drawn over it: all five graphics stages.

layout(location = 0) in vec2 grid_position;

layout(location = 0) out vec2 corner;

void main() {
    corner = grid_position;
}
