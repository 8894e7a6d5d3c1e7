/* SPDX-License-Identifier: MIT */
/* The function that the daemon probes in a shim. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "include/annotation.h"

#define EXPORT __attribute__((visibility("default")))

/* @message is a Annotation or a LayerReport. */
void gfxmon_mark(const void *message, const char *text);

void marker_init(void);

/* For the two below. */
extern const volatile uint8_t marker_code __attribute__((visibility("hidden")));
extern _Atomic bool marker_has_waited __attribute__((visibility("hidden")));
void marker_wait(void);

/* A probe is a breakpoint in the code. */
static inline bool marker_is_probed(void) {
    return marker_code == 0xcc;
}

/* The same, but in each process the first calls give a daemon time to come, as the environment
 * allows. The caller must hold no lock, or a fork meanwhile would leave that locked. */
static inline bool marker_is_ready(void) {
    if (!marker_has_waited)
        marker_wait();
    return marker_is_probed();
}
