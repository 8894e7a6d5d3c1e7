/* SPDX-License-Identifier: MIT */
/* Frames, their figures and the gaps between them. The recorder and the readers of a capture share
 * these types, so that both can apply the rule in frame-rule.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "daemon/common/clock.h"
#include "daemon/common/reason.h"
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
    bool has_exact_times;         /* cpu_us and runnable_us are known to the microsecond */
    bool is_dropped;              /* it is known never to have reached the screen */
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

static inline int64_t frame_cpu_ns(const Present *present) {
    return present->has_exact_times ? MIN(present->cpu_us * NS_PER_US, frame_time_ns(present)) : -1;
}

/* The limit keeps the rounding of the parts from making their sum longer than the frame. */
static inline int64_t frame_runnable_ns(const Present *present) {
    int64_t cpu_ns = frame_cpu_ns(present);

    return cpu_ns < 0 ? -1 : MIN(present->runnable_us * NS_PER_US, frame_time_ns(present) - cpu_ns);
}

static inline int64_t frame_blocked_ns(const Present *present) {
    int64_t cpu_ns = frame_cpu_ns(present);

    return cpu_ns < 0 ? -1 : frame_time_ns(present) - cpu_ns - frame_runnable_ns(present);
}

#define PRESENTMON_NAMES_MAX 3

/* A row of the table in include/frame-figures.h. */
typedef struct FrameFigureInfo {
    const char *key, *title, *unit;
    const char *heading; /* of the column for its average in `history` */

    /* A frame's value comes from its row of `frame_values`, by a column or else by an SQL formula
     * over the columns. Where that gives none, a function may work it out from the frame itself. */
    const char *column, *formula;
    int64_t (*derive)(const Present *present);

    /* The export writes the first of these PresentMon names, and import accepts each of them. */
    const char *presentmon[PRESENTMON_NAMES_MAX];

    /* These say why a capture may lack the figure. A note with this code replaces the words. */
    ReasonCode absence;
    const char *why_absent;

    /* The frames that have this figure show when keys were pressed, so only its statistics may go
     * into what is shared. */
    bool reveals_keys;
} FrameFigureInfo;

extern const FrameFigureInfo frame_figure_infos[FRAME_FIGURE_COUNT];

#define FRAME_COLUMNS_SIZE 256

/* Returns the SQL that selects from `frame_values` first `dropped`, and then each figure. */
const char *frame_values_columns(char out[FRAME_COLUMNS_SIZE]);
