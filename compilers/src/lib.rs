//! GLSL compilers behind the shadercache program cache.
