#define TINT vec4(0.25)
