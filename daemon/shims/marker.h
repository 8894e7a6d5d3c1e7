/* SPDX-License-Identifier: MIT */
/* The function that the daemon probes in a shim. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "include/mark.h"

#define EXPORT __attribute__((visibility("default")))

void gfxmon_mark(const Mark *mark);

/* A probe is a breakpoint in the code. */
static inline bool marker_is_probed(void) {
    extern const volatile uint8_t marker_code __attribute__((visibility("hidden")));

    return marker_code == 0xcc;
}

/* Gives a daemon time to notice the shim, as the environment allows, and says hello to it. */
void marker_await_probe(void);
