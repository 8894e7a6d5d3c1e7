/* SPDX-License-Identifier: MIT */
/* Prints "took NANOSECONDS" for each present call. It waits before and after the first frame.
 * Halfway through the others, it sets a watchpoint in each debug register, as anti-tamper code
 * does. At the end it prints "watchpoints N", with the number of those that work. */
#pragma once

#include <windows.h>

#include <GL/gl.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>

/* This value of DR7 enables all four registers, each for writes to one byte. */
#define WATCH_FOUR_BYTES 0x11110055

static volatile char watched[4];
static volatile int watchpoint_hits;

static LONG WINAPI count_watchpoint(EXCEPTION_POINTERS *exception) {
    if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_SINGLE_STEP)
        return EXCEPTION_CONTINUE_SEARCH;
    watchpoint_hits++;
    return EXCEPTION_CONTINUE_EXECUTION;
}

static void set_watchpoints(void) {
    const CONTEXT context = {.ContextFlags = CONTEXT_DEBUG_REGISTERS,
                             .Dr0 = (ULONG_PTR)&watched[0],
                             .Dr1 = (ULONG_PTR)&watched[1],
                             .Dr2 = (ULONG_PTR)&watched[2],
                             .Dr3 = (ULONG_PTR)&watched[3],
                             .Dr7 = WATCH_FOUR_BYTES};

    AddVectoredExceptionHandler(TRUE, count_watchpoint);
    if (!SetThreadContext(GetCurrentThread(), &context))
        printf("SetThreadContext failed with error %lu\n", GetLastError());
}

static void present_timed(HDC window, long frames) {
    LARGE_INTEGER rate, begin, end;

    QueryPerformanceFrequency(&rate);
    for (; frames > 0; frames--) {
        glClear(GL_COLOR_BUFFER_BIT);
        QueryPerformanceCounter(&begin);
        SwapBuffers(window);
        QueryPerformanceCounter(&end);
        printf("took %.0f\n",
               (double)(end.QuadPart - begin.QuadPart) * 1e9 / (double)rate.QuadPart);
    }
}

static void wait_for_line(void) {
    puts("waiting");
    fflush(stdout);
    getchar();
}

static int play_timed(HDC window, long frames) {
    _setmode(_fileno(stdout), _O_BINARY);
    wait_for_line();
    present_timed(window, 1);
    wait_for_line();
    present_timed(window, frames / 2);
    set_watchpoints();
    present_timed(window, frames - frames / 2);
    for (size_t i = 0; i < sizeof(watched); i++)
        watched[i] = 1;
    printf("watchpoints %d\n", watchpoint_hits);
    return 0;
}
