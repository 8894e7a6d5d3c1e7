/* SPDX-License-Identifier: MIT */
/* What a capture knows of its threads: stacks, samples and waits. docs/capture-format.md has their
 * meanings. A function's or a stack's id is its index, and 0 stands for none. */
#pragma once

#include <stdint.h>

#include "daemon/common/capture/sightings.h"
#include "daemon/common/macros.h"
#include "daemon/common/names.h"
#include "daemon/common/sorted.h"

#define STACK_DEPTH_MAX 512
#define THREAD_TEXT_SIZE 64

typedef uint32_t StackId, FunctionId;

typedef struct StackFunction {
    char *name, *module; /* the second may be empty */
    CodeRole role;
} StackFunction;

/* A stack is its innermost call. That of its caller has a lower id. */
typedef struct StackCall {
    StackId caller;
    FunctionId function;
    uint32_t line, depth;
    char *file; /* or NULL */
} StackCall;

typedef struct ThreadRecord {
    int64_t tid, cpu_ns;
    char name[THREAD_TEXT_SIZE];
} ThreadRecord;

typedef struct Sample {
    int64_t time_ns;
    uint32_t tid;
    StackId stack;
    uint32_t count; /* of its counter, unless that is the clock */
    uint8_t counter;
    bool reading;
} Sample;

typedef struct ThreadWait {
    int64_t start_ns, woken_ns, end_ns;
    uint32_t tid, waker;
    StackId stack;
    WaitKind kind;
} ThreadWait;

typedef struct Rival {
    int64_t time_ns;
    char name[THREAD_TEXT_SIZE]; /* or empty */
} Rival;

typedef struct Checkup {
    int64_t end_ns, start_ns, busy_ns;
    uint32_t busiest;
    StackId stack;
    WaitKind kind;
} Checkup;

/* Each array is in the order of its elements' first member, and waits first in that of threads. */
typedef struct CaptureEvidence {
    StackFunction *functions;
    StackCall *stacks;
    ThreadRecord *threads;
    Sample *samples;
    Span *stalls;
    ThreadWait *waits;
    Rival *rivals;
    Checkup *checkups;
    size_t function_count, stack_count, thread_count, sample_count, stall_count, wait_count,
        rival_count, checkup_count;

    unsigned counters, counters_available; /* bit sets */
    int64_t swapping_s, thermal_s, quota_s;
    bool is_whole; /* the unwinder has finished, and missed nothing */
} CaptureEvidence;

void evidence_clear(CaptureEvidence *evidence);

/* Empty if it is not known. */
const char *evidence_thread_name(const CaptureEvidence *evidence, uint32_t tid);

#define FOREACH_CALL(call, evidence, stack)                                         \
    for (const StackCall *call = (stack) ? &(evidence)->stacks[stack] : NULL; call; \
         call = call->caller ? &(evidence)->stacks[call->caller] : NULL)
