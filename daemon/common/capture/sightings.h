/* SPDX-License-Identifier: MIT */
/* A sighting is a wait, sample or checkup that shows where a thread was during a late frame,
 * reduced to what the rule for frames needs: did the program wait for its user, for the compositor,
 * or in the driver? The recorder adds rows of evidence as they arrive, and the reader adds those of
 * a capture. Each function that adds returns 0 or -ENOMEM. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "daemon/common/capture/frame.h"
#include "daemon/common/clock.h"
#include "include/capture-format.h"

#define SEEN_MIN_NS (4 * NS_PER_MS) /* evidence of less time than this is ignored */

/* One checkup can stand for a whole frame only if the frame is at least this long. */
#define SLOW_FRAME_NS (100 * NS_PER_MS)

typedef enum Place {
    PLACE_UNSEEN, /* there is no evidence */
    PLACE_ELSEWHERE,
    PLACE_INPUT,
    PLACE_DRIVER,
    PLACE_COMPOSITOR, /* in the driver, which waits for a Wayland compositor */
    PLACES,
} Place;

static inline bool wait_spins(WaitKind kind) {
    return kind == WAIT_SPIN || kind == WAIT_CLOCK || kind == WAIT_YIELD;
}

typedef struct Sighting Sighting;

typedef struct SightingList {
    Sighting *items;
    size_t count;
} SightingList;

typedef struct Sightings {
    uint8_t *functions, *stacks; /* the traits of each, indexed by its id minus one */
    size_t function_count, stack_count;
    SightingList stalls, waits, checkups, samples;
} Sightings;

/* Functions and stacks must be added in the order of their ids, starting from 1. */
int sightings_add_function(Sightings *sightings, const char *name, const char *module,
                           CodeRole role);
int sightings_add_stack(Sightings *sightings, int64_t caller, int64_t function);

int sightings_add_stall(Sightings *sightings, Span stall);
int sightings_add_wait(Sightings *sightings, Span wait, int64_t woken_ns, WaitKind kind,
                       int64_t stack);
int sightings_add_checkup(Sightings *sightings, int64_t time_ns, WaitKind kind, int64_t stack);
int sightings_add_sample(Sightings *sightings, int64_t time_ns, uint32_t tid, int64_t stack);

/* Sorts the sightings, and forgets those before @keep_from_ns. Call it after adding and before
 * searching. */
void sightings_arrange(Sightings *sightings, int64_t keep_from_ns);

/* Returns where @frame spent at least half of the time for which there is evidence. */
Place sightings_find_place(const Sightings *sightings, const Present *frame);

void sightings_clear(Sightings *sightings);
