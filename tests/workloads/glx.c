/* SPDX-License-Identifier: MIT */
/* GLX, loaded with dlopen() and without libGL, as SDL2 does it. Its own steps:
 *
 *   core        make the context with glXCreateContextAttribsARB
 *   front       ask for a single buffer, and end each later frame with glFlush
 *   copy        present each later frame with glXCopySubBufferMESA
 *   identify    print GL_RENDERER, a tab and GL_VERSION
 *   interval=N  glXSwapIntervalEXT
 */
#include <GL/glx.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "tests/workloads/head-start.h"
#include "tests/workloads/script.h"
#include "tests/workloads/shader.h"

#define GLX(...) CALL("libGLX.so.0", __VA_ARGS__)

static bool core, front;
static GLXContext context;
static Window windows[WINDOWS_MAX];
static typeof(&glXSwapBuffers) swap;
static PFNGLXCOPYSUBBUFFERMESAPROC copy;

static void *extension(const char *name) {
    return (void *)GLX(glXGetProcAddress, (const GLubyte *)name);
}

void api_load(void) {
    const int wanted[] = {GLX_DOUBLEBUFFER, !front, GLX_RED_SIZE, 8, None};
    int count;
    GLXFBConfig *configs = GLX(glXChooseFBConfig, x11_display(), 0, wanted, &count);

    /* A GPU's driver may list deeper colours first, which a window of the default visual lacks. */
    for (int red = 0; configs && count > 1; configs++, count--)
        if (GLX(glXGetFBConfigAttrib, x11_display(), configs[0], GLX_RED_SIZE, &red) || red == 8)
            break;
    if (!configs)
        errx(1, "no GLX configuration");
    give_head_start();
    if (core)
        context = ((PFNGLXCREATECONTEXTATTRIBSARBPROC)extension("glXCreateContextAttribsARB"))(
            x11_display(), configs[0], NULL, True, NULL);
    else
        context = GLX(glXCreateNewContext, x11_display(), configs[0], GLX_RGBA_TYPE, NULL, True);
    swap = library_symbol("libGLX.so.0", "glXSwapBuffers");
}

void api_open(int window, int width, int height) {
    windows[window] = x11_window(width, height);
}

void api_resize(int window, int width, int height) {
    XResizeWindow(x11_display(), windows[window], width, height);
}

void api_bind(int window) {
    if (!GLX(glXMakeCurrent, x11_display(), window < 0 ? None : windows[window],
             window < 0 ? NULL : context))
        errx(1, "glXMakeCurrent failed");
}

void api_present(int window) {
    if (front) {
        ((typeof(&glClear))extension("glClear"))(GL_COLOR_BUFFER_BIT);
        ((typeof(&glFlush))extension("glFlush"))();
    } else if (copy) {
        copy(x11_display(), windows[window], 0, 0, 16, 16);
    } else {
        swap(x11_display(), windows[window]);
    }
}

void api_compile(void) {
    draw_with_new_shader(extension);
}

void *api_present_function(void) {
    return library_symbol("libGLX.so.0", "glXSwapBuffers");
}

bool api_step(const char *name, const char *value, int window) {
    if (!strcmp(name, "core"))
        return core = true;
    if (!strcmp(name, "front"))
        return front = true;
    if (!strcmp(name, "copy"))
        return (copy = (PFNGLXCOPYSUBBUFFERMESAPROC)extension("glXCopySubBufferMESA")) != NULL;
    if (!strcmp(name, "identify")) {
        api_bind(window);
        return print_renderer(extension);
    }
    if (strcmp(name, "interval") != 0)
        return false;

    api_bind(window);
    ((PFNGLXSWAPINTERVALEXTPROC)extension("glXSwapIntervalEXT"))(x11_display(), windows[window],
                                                                 (int)strtol(value, NULL, 10));
    return true;
}
