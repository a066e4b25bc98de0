/* usage: programs FILE.shader_test...
 *
 * Links the program in each file and draws once with it, as a game's start-up does. Prints how many linked, and
 * when the work ended on the monotonic clock.
 */
#define _GNU_SOURCE
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <GL/glext.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static const struct {
    const char *heading;
    GLenum stage;
} SECTIONS[] = {
    {"[vertex shader]", GL_VERTEX_SHADER},
    {"[tessellation control shader]", GL_TESS_CONTROL_SHADER},
    {"[tessellation evaluation shader]", GL_TESS_EVALUATION_SHADER},
    {"[geometry shader]", GL_GEOMETRY_SHADER},
    {"[fragment shader]", GL_FRAGMENT_SHADER},
    {"[compute shader]", GL_COMPUTE_SHADER},
};

static void attach_section(GLuint program, const char *section) {
    for (size_t i = 0; i < sizeof SECTIONS / sizeof *SECTIONS; i++) {
        size_t heading = strlen(SECTIONS[i].heading);
        if (strncmp(section, SECTIONS[i].heading, heading) == 0) {
            const char *source = section + heading, *end = strstr(source, "\n[");
            GLint length = end ? (GLint)(end - source) : -1;
            GLuint shader = glCreateShader(SECTIONS[i].stage);
            glShaderSource(shader, 1, &source, &length);
            glCompileShader(shader);
            glAttachShader(program, shader);
            glDeleteShader(shader);
        }
    }
}

static GLint link_and_draw(const char *text) {
    GLuint program = glCreateProgram();
    GLint linked = 0;
    for (const char *line = strstr(text, "\n["); line; line = strstr(line + 1, "\n[")) {
        attach_section(program, line + 1);
    }
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (linked) {
        glUseProgram(program);
        glDrawArrays(GL_TRIANGLES, 0, 3);
        glFinish();
        glUseProgram(0);
    }
    glDeleteProgram(program);
    return linked;
}

int main(int argc, char **argv) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    EGLContext context = NULL;
    GLuint framebuffer = 0, colour = 0;
    struct timespec end;
    int linked = 0;

    if (eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API)) {
        context = eglCreateContext(display, NULL, NULL, NULL);
    }
    if (!context || !eglMakeCurrent(display, NULL, NULL, context)) {
        fputs("there is no GL context\n", stderr);
        return 1;
    }
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glGenRenderbuffers(1, &colour);
    glBindRenderbuffer(GL_RENDERBUFFER, colour);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 4, 4);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, colour);

    for (int i = 1; i < argc; i++) {
        static char text[1 << 22] = "\n";
        FILE *file = fopen(argv[i], "rb");
        if (!file) {
            perror(argv[i]);
            return 1;
        }
        text[1 + fread(text + 1, 1, sizeof text - 2, file)] = 0;
        fclose(file);
        linked += link_and_draw(text);
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("built %d\nended %ld.%09ld\ndriver %s\n", linked, end.tv_sec, end.tv_nsec, glGetString(GL_RENDERER));

    eglMakeCurrent(display, NULL, NULL, NULL);
    eglDestroyContext(display, context);
    eglTerminate(display);
    return 0;
}
