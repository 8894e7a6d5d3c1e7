/* SPDX-License-Identifier: MIT */
/* The critical path of a late frame is what held it up. It follows the presenting thread through
 * the stall. Where that thread waited for another, it follows the other, and so on. The result is a
 * list of segments, each a stretch of time with the chain of threads that were waiting in it. */
#pragma once

#include "agent/capture/evidence.h"
#include "daemon/common/names.h"

#define SAMPLE_NS (1e9 / SAMPLES_PER_S)
#define CHAIN_MAX 8

/* A link says what one thread was doing, and where. */
typedef struct ChainLink {
    uint32_t tid;
    Cause cause;
    StackId stack;
    bool spins; /* it waited by running, so Linux counts the wait as its CPU time */
} ChainLink;

/* In a chain, each thread but the last waited for the next. */
typedef struct Chain {
    ChainLink links[CHAIN_MAX];
    size_t length;
} Chain;

static inline const ChainLink *chain_end(const Chain *chain) {
    return &chain->links[chain->length - 1];
}

/* Linux counts a thread's time in these three states. A thread that spins is running. */
typedef enum ThreadState {
    THREAD_RUNNING,
    THREAD_RUNNABLE,
    THREAD_BLOCKED,
    THREAD_STATES,
} ThreadState;

typedef struct Segment {
    Chain chain;
    FunctionId function; /* the function at the end of the chain */
    int64_t start_ns;
    double time_ns;
    ThreadState state; /* of the first thread of the chain */
} Segment;

typedef struct CriticalPath {
    const CaptureEvidence *evidence;
    Segment *segments;
    size_t count, steps;
    bool out_of_memory;
} CriticalPath;

/* Adds the segments for @span, which must lie within a stall. Time without evidence gets none. */
void path_follow(CriticalPath *path, uint32_t tid, Span span);

/* Adds segments from samples alone, which a profile has outside stalls too. */
void path_add_samples(CriticalPath *path, uint32_t tid, Span span);

void path_clear(CriticalPath *path);

/* Returns what held up the frame at the moment of @checkup. */
ChainLink link_of_checkup(const CaptureEvidence *evidence, const Checkup *checkup);
