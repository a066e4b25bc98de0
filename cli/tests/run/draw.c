/* Draws one pixel through surfaceless EGL, and prints it.
 *
 * Built with LINKED it calls libEGL directly. Otherwise it opens libEGL and asks dlsym for each function or,
 * with the argument "proc", eglGetProcAddress. Other arguments:
 *   again    terminates the display, and does it all once more with another shader
 *   large    links a program whose entry is over 64 KiB compressed
 *   many     then links ten whose entries are about 40 KiB each
 *   own      first installs callbacks of its own
 *   abandon  exits without eglTerminate
 */
#define _GNU_SOURCE
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char **arguments;

static int asked(const char *word) {
    char **argument = arguments;
    while (*argument && strcmp(*argument, word) != 0) {
        argument++;
    }
    return *argument != NULL;
}

static void require(int holds, const char *what) {
    if (!holds) {
        printf("failed: %s\n", what);
        exit(3);
    }
}

#ifdef LINKED
#define EGL(name) name
#else
static void *open_function(const char *name) {
    static void *library;
    if (!library) {
        require(!dlsym(RTLD_DEFAULT, "eglGetProcAddress") && dlerror(), "no EGL before it is opened");
        library = dlopen("libEGL.so.1", RTLD_NOW | RTLD_LOCAL);
        require(library != NULL, "dlopen");
    }
    void *function = dlsym(library, asked("proc") ? "eglGetProcAddress" : name);
    require(function && !dlerror(), name);
    return asked("proc") ? (void *)((PFNEGLGETPROCADDRESSPROC)function)(name) : function;
}
#define EGL(name) ((__typeof__(&name))open_function(#name))
#endif
#define GL(type, name) ((PFNGL##type##PROC)EGL(eglGetProcAddress)("gl" #name))

static void attach(GLuint program, GLenum stage, const char *source) {
    GLuint shader = GL(CREATESHADER, CreateShader)(stage);
    GL(SHADERSOURCE, ShaderSource)(shader, 1, &source, NULL);
    GL(COMPILESHADER, CompileShader)(shader);
    GL(ATTACHSHADER, AttachShader)(program, shader);
}

/* Long names without a pattern are the quickest way to a program that does not compress. */
static void write_fragment_shader(char *text, int red, int uniforms) {
    static char names[200][1000];
    unsigned noise = 1;
    text += sprintf(text, "#version 130\n");
    for (int i = 0; i < uniforms; i++) {
        for (size_t letter = 0; letter + 1 < sizeof *names; letter++) {
            noise = noise * 1664525 + 1013904223;
            names[i][letter] = (char)('a' + (noise >> 16) % 26);
        }
        text += sprintf(text, "uniform float %s;\n", names[i]);
    }
    text += sprintf(text, "void main() { gl_FragColor = vec4(%d.0 / 255.0", red);
    for (int i = 0; i < uniforms; i++) {
        text += sprintf(text, " + %s", names[i]);
    }
    (void)sprintf(text, ", 0, 0, 1); }\n");
}

static void draw(int red, int uniforms) {
    static char fragment[1 << 19];
    GLuint program = GL(CREATEPROGRAM, CreateProgram)();
    GLuint framebuffer = 0;
    GLuint colour = 0;
    unsigned char pixel[4] = {0};

    GL(GENFRAMEBUFFERS, GenFramebuffers)(1, &framebuffer);
    GL(BINDFRAMEBUFFER, BindFramebuffer)(GL_FRAMEBUFFER, framebuffer);
    GL(GENRENDERBUFFERS, GenRenderbuffers)(1, &colour);
    GL(BINDRENDERBUFFER, BindRenderbuffer)(GL_RENDERBUFFER, colour);
    GL(RENDERBUFFERSTORAGE, RenderbufferStorage)(GL_RENDERBUFFER, GL_RGBA8, 1, 1);
    GL(FRAMEBUFFERRENDERBUFFER, FramebufferRenderbuffer)(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, colour);
    GL(VIEWPORT, Viewport)(0, 0, 1, 1);

    write_fragment_shader(fragment, red, uniforms);
    attach(program, GL_FRAGMENT_SHADER, fragment);
    attach(program, GL_VERTEX_SHADER,
           "#version 130\nvoid main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }");
    GL(LINKPROGRAM, LinkProgram)(program);
    GL(USEPROGRAM, UseProgram)(program);
    GL(DRAWARRAYS, DrawArrays)(GL_TRIANGLES, 0, 3);
    GL(READPIXELS, ReadPixels)(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel);
    printf("red %d\n", pixel[0]);
}

static void own_set(const void *key, EGLsizeiANDROID key_size, const void *value, EGLsizeiANDROID size) {
    (void)key, (void)key_size, (void)value, (void)size;
}

static EGLsizeiANDROID own_get(const void *key, EGLsizeiANDROID key_size, void *value, EGLsizeiANDROID size) {
    (void)key, (void)key_size, (void)value, (void)size;
    return 0;
}

static void session(int red) {
    EGLDisplay display = EGL(eglGetPlatformDisplay)(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    require(EGL(eglInitialize)(display, NULL, NULL) && EGL(eglBindAPI)(EGL_OPENGL_API), "eglInitialize");
    EGLContext context = EGL(eglCreateContext)(display, NULL, NULL, NULL);
    if (asked("own")) {
        PFNEGLSETBLOBCACHEFUNCSANDROIDPROC install =
            (PFNEGLSETBLOBCACHEFUNCSANDROIDPROC)EGL(eglGetProcAddress)("eglSetBlobCacheFuncsANDROID");
        install(display, own_set, own_get);
    }
    require(context && EGL(eglMakeCurrent)(display, NULL, NULL, context), "eglMakeCurrent");
    require(EGL(eglGetError)() == EGL_SUCCESS, "no error is left behind");
    draw(red, asked("large") ? 200 : 0);
    for (int i = 0; asked("many") && i < 10; i++) {
        draw(i, 60);
    }
    if (!asked("abandon")) {
        EGL(eglMakeCurrent)(display, NULL, NULL, NULL);
        EGL(eglDestroyContext)(display, context);
        EGL(eglTerminate)(display);
    }
}

int main(int argc, char **argv) {
    arguments = argv + (argc > 0);
    session(51);
    if (asked("again")) {
        session(102);
    }
    return 0;
}
