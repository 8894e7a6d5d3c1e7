/* SPDX-License-Identifier: MIT */
/* Stands in for a program that has its GL linked in, which no library of Debian's allows: it has
 * GLX's functions in its symbol table, and they draw with Xlib. */
#include <GL/glx.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/workloads/head-start.h"
#include "tests/workloads/script.h"

/* What a real driver takes to load. */
#define LOADING_US 200000

#define REAL_CALLS __attribute__((noinline, used))

static Window windows[WINDOWS_MAX];
static __thread bool is_bound;

REAL_CALLS Bool glXQueryVersion(Display *display, int *major, int *minor) {
    *major = *minor = 1;
    return True;
}

REAL_CALLS GLXContext glXCreateContext(Display *display, XVisualInfo *visual, GLXContext shared,
                                       Bool direct) {
    XSync(display, False);
    return (GLXContext)windows;
}

REAL_CALLS GLXContext glXGetCurrentContext(void) {
    return is_bound ? (GLXContext)windows : NULL;
}

REAL_CALLS void glXSwapBuffers(Display *display, GLXDrawable drawable) {
    if (!glXGetCurrentContext())
        return;
    XClearWindow(display, drawable);
    XSync(display, False);
}

void api_load(void) {
    usleep(LOADING_US);
    give_head_start();
    glXCreateContext(x11_display(), NULL, NULL, True);
}

void api_open(int window, int width, int height) {
    windows[window] = x11_window(width, height);
}

void api_resize(int window, int width, int height) {
    XResizeWindow(x11_display(), windows[window], width, height);
}

void api_bind(int window) {
    is_bound = window >= 0;
}

void api_present(int window) {
    glXSwapBuffers(x11_display(), windows[window]);
}

void *api_present_function(void) {
    return (void *)glXSwapBuffers;
}

bool api_step(const char *name, const char *value, int window) {
    return false;
}

void api_compile(void) {
    abort();
}
