/* SPDX-License-Identifier: MIT */
/* What a thread's time went on. Where it waited for another thread, that is what the other did
 * meanwhile, and so on: so the pieces of a trail lie on the path that held the frame up. */
#pragma once

#include "agent/capture/evidence.h"
#include "daemon/common/cause.h"

#define SAMPLE_NS (1e9 / SAMPLES_PER_S)
#define CHAIN_MAX 8

/* What one thread did. */
typedef struct Deed {
    uint32_t tid;
    Cause cause;
    StackId stack;
} Deed;

/* Each thread but the last waited for the next. */
typedef struct Chain {
    Deed deeds[CHAIN_MAX];
    size_t length;
} Chain;

static inline const Deed *chain_end(const Chain *chain) {
    return &chain->deeds[chain->length - 1];
}

typedef struct Piece {
    Chain chain;
    FunctionId function; /* at its end */
    int64_t start_ns;
    double time_ns;
} Piece;

typedef struct Trail {
    const CaptureEvidence *evidence;
    Piece *pieces;
    size_t count, steps;
    bool out_of_memory;
} Trail;

/* Adds pieces for @span, which must lie within a stall. Time without evidence gets none. */
void trail_follow(Trail *trail, uint32_t tid, Span span);

/* The same from samples alone, which a profile has outside stalls too. */
void trail_add_samples(Trail *trail, uint32_t tid, Span span);

void trail_clear(Trail *trail);

/* Why a thread waits, if no thread of its process ends that. */
Cause cause_of_wait(const CaptureEvidence *evidence, WaitKind kind, StackId stack);
