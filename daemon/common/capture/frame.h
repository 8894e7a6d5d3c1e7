/* SPDX-License-Identifier: MIT */
/* Frames, their figures and the gaps between them. The recorder and the readers of a capture share
 * these types, so that both can apply the rule in frame-rule.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "include/frame-figures.h"

#define CAPTURE_WORD_SIZE 32

typedef struct Span {
    int64_t start_ns, end_ns;
} Span;

/* A frame's fate says whether the frame counts in the figures, and if not, why. The last three
 * fates make it part of a pause. */
typedef enum FrameFate {
    FRAME_COUNTS,
    FRAME_UNTIMED, /* the first present of a surface, or a frame that overlaps a gap */
    FRAME_STARTUP,
    FRAME_INPUT,
    FRAME_HIDDEN,
} FrameFate;

/* A Present is the end of a frame. A window's frame begins at the present before it. The frames of
 * an ITT domain or of a sampled log have their own starts, and may overlap or lie apart. */
typedef struct Present {
    int64_t time_ns, start_ns; /* the start is -1 for the first present of a surface */
    uint32_t tid;
    uint32_t cpu_us, runnable_us; /* of that thread during the frame, or 0 if unknown */
    uint8_t fate;                 /* a FrameFate, once the frame has been judged */
    bool continues_pause;         /* it belongs to the same pause as the frame before it */
} Present;

typedef struct Gap {
    int64_t start_ns, end_ns, lost;
    char kind[CAPTURE_WORD_SIZE];
} Gap;

static inline Span frame_span(const Present *present) {
    return (Span){present->start_ns, present->time_ns};
}

static inline int64_t frame_duration_ns(const Present *present) {
    return present->time_ns - present->start_ns;
}

/* The functions of the derived figures return -1 for a frame that lacks the figure. */
static inline int64_t frame_time_ns(const Present *present) {
    return present->fate == FRAME_UNTIMED ? -1 : frame_duration_ns(present);
}

#define PRESENTMON_NAMES_MAX 3

/* include/frame-figures.h explains the members. A figure has either a function or a column. */
typedef struct FrameFigureInfo {
    const char *key, *title, *unit;
    const char *presentmon[PRESENTMON_NAMES_MAX]; /* NULL where it has no name, or no more */
    const char *why_absent;
    int64_t (*derive)(const Present *present);
    const char *column;
} FrameFigureInfo;

extern const FrameFigureInfo frame_figure_infos[FRAME_FIGURE_COUNT];
