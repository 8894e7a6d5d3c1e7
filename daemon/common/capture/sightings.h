/* SPDX-License-Identifier: MIT */
/* Where a late frame's time went, as far as the rule for frames needs to know: did the program wait
 * for its user, for the compositor or in the driver? The recorder adds the rows of evidence as they
 * come, and a reader adds those of a capture. Each function that adds gives 0 or -ENOMEM. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "daemon/common/capture/frame.h"
#include "daemon/common/clock.h"
#include "include/capture-format.h"

#define SEEN_MIN_NS (4 * NS_PER_MS) /* less evidence is none */

/* A single look at a shorter frame says nothing of the frame as a whole. */
#define SLOW_FRAME_NS (100 * NS_PER_MS)

typedef enum Place {
    PLACE_UNSEEN, /* there is no evidence */
    PLACE_ELSEWHERE,
    PLACE_INPUT,
    PLACE_DRIVER,
    PLACE_COMPOSITOR, /* in the driver, which waits for a Wayland compositor */
    PLACES,
} Place;

typedef struct Sighting Sighting;

typedef struct SightingList {
    Sighting *items;
    size_t count;
} SightingList;

typedef struct Sightings {
    uint8_t *functions, *stacks; /* the traits of each, by its id less one */
    size_t function_count, stack_count;
    SightingList stalls, waits, checkups, samples;
} Sightings;

/* Both come in the order of their ids, from 1 on. */
int sightings_add_function(Sightings *sightings, const char *name, const char *module,
                           CodeRole role);
int sightings_add_stack(Sightings *sightings, int64_t caller, int64_t function);

int sightings_add_stall(Sightings *sightings, Span stall);
int sightings_add_wait(Sightings *sightings, Span wait, int64_t woken_ns, WaitKind kind,
                       int64_t stack);
int sightings_add_checkup(Sightings *sightings, int64_t time_ns, WaitKind kind, int64_t stack);
int sightings_add_sample(Sightings *sightings, int64_t time_ns, uint32_t tid, int64_t stack);

/* Call it between adding and looking. It forgets what was seen before @keep_from_ns. */
void sightings_arrange(Sightings *sightings, int64_t keep_from_ns);

/* Where @frame spent at least half of the time that was seen of it. */
Place sightings_find_place(const Sightings *sightings, const Present *frame);

void sightings_clear(Sightings *sightings);
