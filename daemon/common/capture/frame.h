/* SPDX-License-Identifier: MIT */
/* Frames and gaps, as both the recorder and a capture's readers know them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CAPTURE_WORD_SIZE 32

typedef struct Span {
    int64_t start_ns, end_ns;
} Span;

/* The end of a frame. On a surface that began with the present before; in a domain or a log of
 * samples, frames may overlap or have time between them. */
typedef struct Present {
    int64_t time_ns, start_ns; /* the second is -1 for the first of a surface */
    uint32_t tid;
    uint32_t cpu_us, runnable_us; /* that thread's in this frame, or 0 if it is not known */
} Present;

static inline Span frame_span(const Present *present) {
    return (Span){present->start_ns, present->time_ns};
}

static inline int64_t frame_duration_ns(const Present *present) {
    return present->time_ns - present->start_ns;
}

typedef struct Gap {
    int64_t start_ns, end_ns, lost;
    char kind[CAPTURE_WORD_SIZE];
} Gap;
