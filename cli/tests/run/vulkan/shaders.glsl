#version 460
// Every stage of game.c. Each value of VARIANT gives other machine code.
#ifdef RAYS
#extension GL_EXT_ray_tracing : require
#endif
layout(constant_id = 0) const uint VARIANT = 0;
layout(binding = 0) uniform Samples { vec4 samples[256]; };

vec4 shade(vec4 sum) {
    for (uint tap = 0; tap < 4 + VARIANT % 8; tap++) {
        vec4 near = samples[(uint(sum.x) + tap * VARIANT) % 256];
        sum = mix(sum, normalize(near) * sin(sum.yzwx + float(VARIANT + tap)), near.w);
    }
    return sum;
}

#if defined(vert)
layout(location = 0) out vec4 colour;
void main() { gl_Position = shade(vec4(gl_VertexIndex)); colour = samples[gl_VertexIndex]; }
#elif defined(frag)
layout(location = 0) in vec4 colour;
layout(location = 0) out vec4 pixel;
void main() { pixel = shade(colour); }
#else
layout(binding = 1) buffer Results { vec4 results[]; };
#endif

#if defined(comp)
layout(local_size_x = 64) in;
void main() { results[gl_GlobalInvocationID.x] = shade(results[gl_GlobalInvocationID.x]); }
#elif defined(rgen)
layout(binding = 2) uniform accelerationStructureEXT world;
layout(location = 0) rayPayloadEXT vec4 light;
void main() {
    traceRayEXT(world, 0, 255, 0, 1, 0, vec3(0), 0, vec3(gl_LaunchIDEXT), 9, 0);
    results[gl_LaunchIDEXT.x] = shade(light);
}
#elif defined(rahit)
layout(location = 0) rayPayloadInEXT vec4 light;
void main() { if (shade(light).x > 0) ignoreIntersectionEXT; }
#endif
