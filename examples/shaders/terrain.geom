#version 450 core

layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;

layout(location = 0) in vec3 ground[];

out Surface {
    vec3 position;
    flat vec3 normal;
    noperspective vec3 edge_distance;
} surface;

void main() {
    vec3 normal = normalize(cross(ground[1] - ground[0], ground[2] - ground[0]));
    for (int i = 0; i < 3; i++) {
        surface.position = ground[i];
        surface.normal = normal;
        surface.edge_distance = vec3(i == 0, i == 1, i == 2);
        gl_Position = gl_in[i].gl_Position;
        EmitVertex();
    }
    EndPrimitive();
}
