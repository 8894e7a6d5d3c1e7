/* SPDX-License-Identifier: MIT */
/* Measures input latency: from the time with which the display server has stamped a key press, to
 * the first present after the program has taken that event. The stamp is in whole milliseconds, so
 * the figure is up to 1 ms too long. A press whose stamp is by an unknown clock is left out.
 *
 * If one thread takes the keys and another draws, that present may be of a frame that was begun
 * before the key. The figure is then the least that the latency can be. */
#pragma once

#include "daemon/common/capture/writer.h"
#include "daemon/helpers/record/frames/repeats.h"
#include "daemon/helpers/record/frames/surfaces.h"

#define PRESSES_KEPT 32

typedef struct Press {
    uint64_t stamped_ns, taken_ns;
    bool has_frame;
} Press;

typedef struct Latency {
    Repeats repeats;
    Press presses[PRESSES_KEPT]; /* the latest, the oldest first */
    size_t count;
    bool has_noted_clock;
} Latency;

/* Takes a message about a key, and ignores any other. */
void latency_take(Latency *latency, const Event *event, Writer *writer);

/* Takes a present, while Surface.last is still the one before it. No latency is measured across a
 * gap, the last of which has ended at @gap_ns. */
void latency_add_present(Latency *latency, const Surface *surface, const Event *event,
                         int64_t gap_ns, Writer *writer);
