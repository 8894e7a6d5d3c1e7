/* SPDX-License-Identifier: MIT */
/* The evidence is what a capture knows of its threads: their stacks, samples and waits.
 * docs/capture-format.md explains each. The id of a function or a stack is its index in the array,
 * and the id 0 stands for none. */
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
    char *name, *module; /* the module is empty for generated code */
    CodeRole role;
} StackFunction;

/* A stack is represented by its innermost call, which refers to the stack of its caller. That one
 * always has a lower id. */
typedef struct StackCall {
    StackId caller;
    FunctionId function;
    uint32_t line, depth;
    char *file; /* the source file, or NULL */
    bool is_inlined;
} StackCall;

typedef struct ThreadRecord {
    int64_t tid, cpu_ns;
    char name[THREAD_TEXT_SIZE];
} ThreadRecord;

typedef struct Sample {
    int64_t time_ns;
    uint32_t tid;
    StackId stack;
    uint32_t count; /* the events that it stands for, unless its counter is the clock */
    uint8_t counter;
    bool reading;
} Sample;

typedef struct ThreadWait {
    int64_t start_ns, woken_ns, end_ns;
    uint32_t tid, waker;
    StackId stack;
    WaitKind kind;
} ThreadWait;

/* A profile keeps only a sample of the short waits, and each stands for `weight` waits like it. */
typedef struct WaitSample {
    int64_t start_ns, end_ns;
    double weight;
    uint32_t tid, waker;
    StackId stack, waker_stack;
    WaitKind kind;
    uint64_t futex; /* the address that the thread waited on, or 0 */
} WaitSample;

/* The garbage collections that the program's runtime has counted, with the folded ones. */
typedef struct Collections {
    bool are_measured;
    double count, pause_ns;
} Collections;

typedef struct Rival {
    int64_t time_ns;
    char name[THREAD_TEXT_SIZE]; /* empty for another user's process */
    uint32_t tid;                /* the thread that waited, or 0 for the presenting one */
    bool is_own;                 /* it is another thread of the same process */
} Rival;

typedef struct Checkup {
    int64_t end_ns, start_ns, busy_ns;
    uint32_t busiest;
    StackId stack;
    WaitKind kind;

    /* These are set if another thread presents, and the main thread was found too. */
    uint32_t main_tid;
    StackId main_stack;
    WaitKind main_kind;
} Checkup;

/* Each array is sorted by the first member of its elements. The waits are sorted by thread
 * first, and the wait samples are in no order. */
typedef struct CaptureEvidence {
    StackFunction *functions;
    StackCall *stacks;
    ThreadRecord *threads;
    Sample *samples;
    Span *stalls;
    ThreadWait *waits;
    WaitSample *wait_samples;
    Rival *rivals;
    Checkup *checkups;
    size_t function_count, stack_count, thread_count, sample_count, stall_count, wait_count,
        wait_sample_count, rival_count, checkup_count;

    Collections collections;
    unsigned counters, counters_available; /* a bit for each counter */
    int64_t swapping_s, thermal_s, quota_s;
    bool has_waits;     /* a profile recorded waits, even if there were none */
    bool has_addresses; /* of its calls, which format 1 lacks */
    bool is_whole;      /* the unwinder has finished, and missed nothing */
} CaptureEvidence;

void evidence_clear(CaptureEvidence *evidence);

/* Returns the name of the thread, which is empty if it is unknown. */
const char *evidence_thread_name(const CaptureEvidence *evidence, uint32_t tid);

#define FOREACH_CALL(call, evidence, stack)                                         \
    for (const StackCall *call = (stack) ? &(evidence)->stacks[stack] : NULL; call; \
         call = call->caller ? &(evidence)->stacks[call->caller] : NULL)
