/* SPDX-License-Identifier: MIT */
/* An OpenGL program that stalls in its driver, as rounds.h describes. These stalls compile shaders:
 *
 *   link       link a new program and draw with it
 *   variant    draw with an old program and a new alpha test, which drivers build into the shader.
 *              There are six such tests
 *   fixed      draw without a program, in ways for which the driver has to write new shaders
 *
 * These do other work in the driver:
 *
 *   draws      make many draw calls that switch between old programs
 *   uploads    fill a texture, whose pixels the driver has to convert
 */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>

#include "tests/workloads/head-start.h"
#include "tests/workloads/rounds.h"

#define SIZE 16
#define TEXTURE_SIZE 512
#define TERMS_MAX 400
#define TERMS_FOR_LLVMPIPE 8
#define DRAWS_PER_STEP 20
#define LIGHTS 8

static EGLDisplay display;
static EGLSurface surface;
static GLuint plain[2], varied;
static int long_terms = TERMS_MAX;

static void add_shader(GLuint program, GLenum kind, const char *text) {
    GLuint shader = glCreateShader(kind);

    glShaderSource(shader, 1, &text, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

static GLuint make_program(int terms) {
    static char text[64 * (TERMS_MAX + 2)];
    static int serial;
    GLuint program = glCreateProgram();
    char *end = stpcpy(text, "void main() { vec4 value = gl_FragCoord;\n");

    while (terms--)
        end += sprintf(end, "value = sin(value.yzwx * %d.5) + value * 0.37;\n", serial++);
    stpcpy(end, "gl_FragColor = value; }");
    add_shader(program, GL_VERTEX_SHADER, "void main() { gl_Position = gl_Vertex; }");
    add_shader(program, GL_FRAGMENT_SHADER, text);
    glLinkProgram(program);
    return program;
}

static void make_triangle(void) {
    static const float corners[] = {-1, -1, 0, -1, -1, 0};
    GLuint buffer;

    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof(corners), corners, GL_STATIC_DRAW);
    glVertexPointer(2, GL_FLOAT, 0, NULL);
    glEnableClientState(GL_VERTEX_ARRAY);
}

static void draw(GLuint program) {
    glUseProgram(program);
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

/* A driver may leave the compile to another thread, and glFinish() waits for that. */
APART static void draw_and_finish(GLuint program) {
    draw(program);
    glFinish();
    if (glGetError())
        errx(1, "drawing failed");
}

static void link_programs(void) {
    while (stall_goes_on())
        draw_and_finish(make_program(long_terms));
}

static void vary_program(void) {
    static unsigned serial;

    glEnable(GL_ALPHA_TEST);
    glAlphaFunc(GL_LESS + serial++ % (GL_ALWAYS - GL_LESS), 0.5F);
    draw_and_finish(varied);
    glDisable(GL_ALPHA_TEST);
}

static void vary_lights(void) {
    static unsigned serial;

    glEnable(GL_LIGHTING);
    while (stall_goes_on()) {
        serial++;
        for (int i = 0; i < LIGHTS; i++) {
            (serial >> i & 1 ? glDisable : glEnable)(GL_LIGHT0 + i);
            glLightfv(GL_LIGHT0 + i, GL_POSITION,
                      (float[]){1, 1, 1, (float)(serial >> LIGHTS >> i & 1)});
        }
        draw_and_finish(0);
    }
    glDisable(GL_LIGHTING);
}

static void draw_much(void) {
    while (stall_goes_on()) {
        for (int i = 0; i < DRAWS_PER_STEP; i++)
            draw(plain[i % 2]);
        glFinish();
    }
}

static void upload(void) {
    static float pixels[TEXTURE_SIZE][TEXTURE_SIZE][3];

    while (stall_goes_on())
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, TEXTURE_SIZE, TEXTURE_SIZE, 0, GL_RGB, GL_FLOAT,
                     pixels);
}

static void present(void) {
    draw_and_finish(plain[0]);
    if (!eglSwapBuffers(display, surface))
        errx(1, "eglSwapBuffers failed");
}

int main(int argc, char **argv) {
    static const NamedStall stalls[] = {
        {"link", link_programs}, {"variant", vary_program}, {"fixed", vary_lights},
        {"draws", draw_much},    {"uploads", upload},
    };
    const EGLint wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_SURFACE_TYPE, EGL_PBUFFER_BIT,
                             EGL_NONE};
    EGLConfig config;

    if (argc < 2)
        errx(1, "usage: gl-programs ROUNDS STALL...");
    display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API) ||
        !eglChooseConfig(display, wanted, &config, 1, &(EGLint){0}))
        errx(1, "there is no OpenGL");
    give_head_start();
    surface = eglCreatePbufferSurface(display, config,
                                      (EGLint[]){EGL_WIDTH, SIZE, EGL_HEIGHT, SIZE, EGL_NONE});
    if (!eglMakeCurrent(display, surface, surface, eglCreateContext(display, config, NULL, NULL)))
        errx(1, "there is no context");
    fprintf(stderr, "%s\n", glGetString(GL_RENDERER));

    /* llvmpipe would take minutes over a shader that is long enough for other drivers. */
    if (strstr((const char *)glGetString(GL_RENDERER), "llvmpipe"))
        long_terms = TERMS_FOR_LLVMPIPE;

    make_triangle();
    draw_and_finish(plain[1] = make_program(1));
    draw_and_finish(plain[0] = make_program(1));
    draw_and_finish(varied = make_program(long_terms));
    play_rounds(argv, stalls, COUNT_OF(stalls), present);
}
