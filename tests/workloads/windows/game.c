/* SPDX-License-Identifier: MIT */
/* A Windows program.
 *
 *   game.exe FRAMES [wait]   presents so many frames with OpenGL
 *   game.exe start COMMAND   is a launcher
 *
 * It loads the files that LOAD_BEFORE and LOAD_AFTER name, before and after the driver.
 */
#include <windows.h>

#include <GL/gl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void load(const char *variable) {
    if (getenv(variable) && !LoadLibraryA(getenv(variable)))
        exit(1);
}

static int launch(char *command) {
    PROCESS_INFORMATION child;

    return !CreateProcessA(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL,
                           &(STARTUPINFOA){sizeof(STARTUPINFOA)}, &child) ||
           WaitForSingleObject(child.hProcess, INFINITE);
}

static int draw(int argc, char **argv) {
    const PIXELFORMATDESCRIPTOR format = {
        sizeof(format), 1, PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL | PFD_DOUBLEBUFFER,
        PFD_TYPE_RGBA, 32};
    HDC window = GetDC(CreateWindowA("static", "game", WS_POPUP | WS_VISIBLE, 0, 0, 64, 48, NULL,
                                     NULL, NULL, NULL));

    if (argc < 2 || !SetPixelFormat(window, ChoosePixelFormat(window, &format), &format) ||
        !wglMakeCurrent(window, wglCreateContext(window)))
        return 1;

    load("LOAD_AFTER");
    if (argc > 2) {
        puts("waiting");
        fflush(stdout);
        getchar();
    }
    for (long frames = strtol(argv[1], NULL, 10); frames > 0; frames--) {
        glClear(GL_COLOR_BUFFER_BIT);
        SwapBuffers(window);
    }
    return 0;
}

int main(int argc, char **argv) {
    load("LOAD_BEFORE");
    return argc == 3 && !strcmp(argv[1], "start") ? launch(argv[2]) : draw(argc, argv);
}
