/* SPDX-License-Identifier: MIT */
/* The stalls of the Windows program. */
#pragma once

#include <windows.h>

#include <malloc.h>
#include <stdio.h>

#define STALL_MS 60
#define FRAME_MS 4
#define FRAMES_BETWEEN 70

/* It keeps its name and its place on the stack. */
#define PLANT __attribute__((noinline)) static void
#define STAY __asm__ volatile("")

static CRITICAL_SECTION assets;
static HANDLE wanted, taken, done;

static inline __attribute__((always_inline)) void spin(LONGLONG ms) {
    LARGE_INTEGER rate, start, now;

    QueryPerformanceFrequency(&rate);
    QueryPerformanceCounter(&start);
    do {
        for (volatile int i = 0; i < 20000; i++)
            continue;
        QueryPerformanceCounter(&now);
    } while ((now.QuadPart - start.QuadPart) * 1000 < ms * rate.QuadPart);
}

/* This function has a stack frame whose size no unwinding table can tell. */
PLANT find_paths(void) {
    static volatile size_t bytes = 3000;
    volatile char *scratch = _alloca(bytes);

    scratch[0] = 1;
    spin(STALL_MS);
}

PLANT back_off(void) {
    Sleep(STALL_MS);
    STAY;
}

PLANT inflate_textures(void) {
    spin(STALL_MS);
}

PLANT wait_for_assets(void) {
    EnterCriticalSection(&assets);
    LeaveCriticalSection(&assets);
    STAY;
}

PLANT wait_for_event(void) {
    WaitForSingleObject(done, INFINITE);
    STAY;
}

static DWORD WINAPI load_assets(void *unused) {
    while (WaitForSingleObject(wanted, INFINITE) == 0) {
        EnterCriticalSection(&assets);
        SetEvent(taken);
        inflate_textures();
        LeaveCriticalSection(&assets);
        SetEvent(done);
    }
    return 0;
}

PLANT stall(long kind) {
    if (kind >= 2) {
        ResetEvent(done);
        SetEvent(wanted);
        WaitForSingleObject(taken, INFINITE);
    }
    (kind == 0   ? find_paths
     : kind == 1 ? back_off
     : kind == 2 ? wait_for_assets
                 : wait_for_event)();
    STAY;
}

__attribute__((noinline)) static int play(HDC window, long rounds) {
    static const char *const kinds[] = {"cpu", "sleep", "lock", "event"};

    InitializeCriticalSection(&assets);
    wanted = CreateEventA(NULL, FALSE, FALSE, NULL);
    taken = CreateEventA(NULL, FALSE, FALSE, NULL);
    done = CreateEventA(NULL, TRUE, FALSE, NULL);
    CreateThread(NULL, 0, load_assets, NULL, 0, NULL);

    for (long frame = 0; frame < (4 * rounds + 1) * FRAMES_BETWEEN; frame++) {
        if (frame && frame % FRAMES_BETWEEN == 0) {
            printf("%ld %s\n", frame, kinds[frame / FRAMES_BETWEEN % 4]);
            stall(frame / FRAMES_BETWEEN % 4);
        }
        Sleep(FRAME_MS);
        SwapBuffers(window);
    }
    return 0;
}
