/* SPDX-License-Identifier: MIT */
/*
 * The marker function, through which a shim reports. It is empty, and the daemon's probe on it
 * reads its arguments. So a shim needs no socket or file, and costs almost nothing while nobody
 * watches.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "include/annotation.h"

#define EXPORT __attribute__((visibility("default")))

/* @message is an Annotation or a LayerReport. This has nothing to do with `gfxmon mark`. */
void gfxmon_mark(const void *message, const char *text);

void marker_init(void);

/* These three are only for the inline functions below. */
extern const volatile uint8_t marker_code __attribute__((visibility("hidden")));
extern _Atomic bool marker_has_waited __attribute__((visibility("hidden")));
void marker_wait(void);

/* A probe shows as a breakpoint in the marker's code. */
static inline bool marker_is_probed(void) {
    return marker_code == 0xcc;
}

/*
 * Like marker_is_probed(), but the first calls in a process wait for a daemon, for as long as the
 * environment allows. The caller must hold no lock, or a fork during the wait would leave it
 * locked.
 */
static inline bool marker_is_ready(void) {
    if (!marker_has_waited)
        marker_wait();
    return marker_is_probed();
}
