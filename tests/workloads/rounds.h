/* SPDX-License-Identifier: MIT */
/* The frame loop of a workload whose command line is `ROUNDS STALL...`. In each round the stalls
 * take turns, and "FRAME STALL" is printed for each. */
#pragma once

#include <err.h>
#include <string.h>

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"

#define APART __attribute__((noinline))

#define FRAME_US 4000
#define FRAMES_BEFORE 80

/* Stalls that came more often would use up what gfxmon may spend on looking at them. */
#define FRAMES_BETWEEN 120

#define STALL_NS (60 * NS_PER_MS)

static int64_t stall_end_ns;

/* A stall repeats its steps while this holds, so that it suits any CPU and driver. */
static inline bool stall_goes_on(void) {
    return clock_ns(CLOCK_MONOTONIC) < stall_end_ns;
}

typedef struct NamedStall {
    const char *name;
    void (*run)(void);
} NamedStall;

static inline void present_frames(void (*present)(void), int count) {
    for (int i = 0; i < count; i++) {
        usleep(FRAME_US);
        present();
    }
}

static inline void play_rounds(char **argv, const NamedStall *stalls, size_t count,
                               void (*present)(void)) {
    int frame = FRAMES_BEFORE;

    present_frames(present, FRAMES_BEFORE);
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--)
        for (char **name = argv + 2; *name; name++, frame += FRAMES_BETWEEN) {
            const NamedStall *stall = stalls;

            while (strcmp(stall->name, *name) != 0)
                if (++stall == stalls + count)
                    errx(1, "there is no stall %s", *name);
            printf("%d %s\n", frame, *name);
            stall_end_ns = clock_ns(CLOCK_MONOTONIC) + STALL_NS;
            stall->run();
            present_frames(present, FRAMES_BETWEEN);
        }
}
