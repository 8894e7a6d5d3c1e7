/* SPDX-License-Identifier: MIT */
/* preempted FRAMES: two threads present to a surface each, and are meant to share one CPU. One
 * presents without pause, so it is often inside the probe when the other wakes and preempts it.
 * That one presents FRAMES times. Before they begin, it prints "waiting" and reads a line, and at
 * the end it prints how often the first has presented. */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NAP_US 2000

static EGLDisplay display;
static EGLConfig config;
static _Atomic long frames_left;

static EGLSurface open_surface(void) {
    const EGLint size[] = {EGL_WIDTH, 16, EGL_HEIGHT, 16, EGL_NONE};
    EGLSurface surface = eglCreatePbufferSurface(display, config, size);
    EGLContext context = eglCreateContext(display, config, EGL_NO_CONTEXT, NULL);

    if (!eglMakeCurrent(display, surface, surface, context))
        errx(1, "eglMakeCurrent failed");
    return surface;
}

static void *interrupt(void *data) {
    EGLSurface surface = open_surface();

    /* With this priority, each wake-up preempts at once. */
    if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){1}) != 0)
        errx(1, "real-time priority is not allowed");
    for (; frames_left > 0; frames_left--) {
        usleep(NAP_US);
        eglSwapBuffers(display, surface);
    }
    return NULL;
}

int main(int argc, char **argv) {
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_NONE};
    pthread_t thread;
    long frames = 0;
    EGLint count;

    if (argc != 2)
        errx(2, "usage: preempted FRAMES");
    frames_left = strtol(argv[1], NULL, 10);
    display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    if (!eglInitialize(display, NULL, NULL) ||
        !eglChooseConfig(display, wanted, &config, 1, &count) || count == 0)
        errx(1, "no EGL configuration");

    EGLSurface surface = open_surface();
    puts("waiting");
    fflush(stdout);
    getchar();
    if (pthread_create(&thread, NULL, interrupt, NULL) != 0)
        errx(1, "no thread");
    for (; frames_left > 0; frames++)
        eglSwapBuffers(display, surface);
    pthread_join(thread, NULL);
    printf("%ld\n", frames);
    return 0;
}
