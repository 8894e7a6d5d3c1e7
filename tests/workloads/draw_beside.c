/* SPDX-License-Identifier: MIT */
/* Preloading this library makes a game of any program: it starts a thread that draws. */
#include <SDL2/SDL.h>
#include <pthread.h>

static void *draw(void *unused) {
    SDL_Window *window = SDL_CreateWindow("beside", 0, 0, 64, 64, SDL_WINDOW_OPENGL);

    if (!window || !SDL_GL_CreateContext(window))
        abort();
    for (;;) {
        SDL_GL_SwapWindow(window);
        SDL_Delay(20);
    }
}

__attribute__((constructor)) static void start(void) {
    pthread_t thread;

    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    pthread_create(&thread, NULL, draw, NULL);
}
