/* SPDX-License-Identifier: MIT */
/* preempted ROUNDS: two threads present to a surface each, and are meant to share one CPU. In each
 * round the main thread presents 30 frames, and is often inside the probe when the other one
 * wakes, preempts it and presents one frame. Before they begin, it prints "waiting" and reads a
 * line. */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NAP_US 100
#define BURST 30

static EGLDisplay display;
static EGLConfig config;
static long rounds;
static sem_t round_begun, round_over;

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
    for (long round = 0; round < rounds; round++) {
        sem_wait(&round_begun);
        usleep(NAP_US);
        eglSwapBuffers(display, surface);
        sem_post(&round_over);
    }
    return NULL;
}

int main(int argc, char **argv) {
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_NONE};
    pthread_t thread;
    EGLint count;

    if (argc != 2)
        errx(2, "usage: preempted ROUNDS");
    rounds = strtol(argv[1], NULL, 10);
    sem_init(&round_begun, 0, 0);
    sem_init(&round_over, 0, 0);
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
    for (long round = 0; round < rounds; round++) {
        sem_post(&round_begun);
        for (int frame = 0; frame < BURST; frame++)
            eglSwapBuffers(display, surface);
        sem_wait(&round_over);
    }
    pthread_join(thread, NULL);
    return 0;
}
