/* SPDX-License-Identifier: MIT */
/* This program draws through SDL with vsync, as most small games do, until it is ended. */
#include <SDL2/SDL.h>
#include <SDL2/SDL_opengl.h>

int main(void) {
    SDL_Window *window = SDL_CreateWindow("sdl", 0, 0, 64, 64, SDL_WINDOW_OPENGL);

    if (!window || !SDL_GL_CreateContext(window) || SDL_GL_SetSwapInterval(1) < 0) {
        fprintf(stderr, "%s\n", SDL_GetError());
        return 1;
    }

    void (*clear)(GLbitfield) = SDL_GL_GetProcAddress("glClear");
    while (!SDL_QuitRequested()) {
        clear(GL_COLOR_BUFFER_BIT);
        SDL_GL_SwapWindow(window);
    }
    SDL_Quit();
    return 0;
}
