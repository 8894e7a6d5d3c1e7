/* SPDX-License-Identifier: MIT */
/* A Windows program.
 *
 *   game.exe FRAMES [wait]   presents so many frames with OpenGL
 *   game.exe start COMMAND   is a launcher
 *   game.exe stalls ROUNDS   plays with planted stalls, and prints the frame and the kind of each
 *   game.exe timed FRAMES    times its presents, and sets its debug registers; see timed.h
 *
 * It loads the files that LOAD_BEFORE and LOAD_AFTER name, before and after the driver.
 */
#include <windows.h>

#include <GL/gl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/workloads/windows/stalls.h"
#include "tests/workloads/windows/timed.h"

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

static HDC open_window(void) {
    const PIXELFORMATDESCRIPTOR format = {
        sizeof(format), 1, PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL | PFD_DOUBLEBUFFER,
        PFD_TYPE_RGBA, 32};
    HDC window = GetDC(CreateWindowA("static", "game", WS_POPUP | WS_VISIBLE, 0, 0, 64, 48, NULL,
                                     NULL, NULL, NULL));

    if (!SetPixelFormat(window, ChoosePixelFormat(window, &format), &format) ||
        !wglMakeCurrent(window, wglCreateContext(window)))
        exit(1);
    return window;
}

static int draw(int argc, char **argv) {
    HDC window = open_window();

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
    if (argc == 3 && !strcmp(argv[1], "stalls"))
        return play(open_window(), strtol(argv[2], NULL, 10));
    if (argc == 3 && !strcmp(argv[1], "timed"))
        return play_timed(open_window(), strtol(argv[2], NULL, 10));
    return argc == 3 && !strcmp(argv[1], "start") ? launch(argv[2]) : argc < 2 || draw(argc, argv);
}
