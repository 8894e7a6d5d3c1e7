/* SPDX-License-Identifier: MIT */
/* The tracer pairs the events of compute calls, and turns each call into rows of the capture.
 * Outside a profile it writes only totals. */
#pragma once

#include "daemon/helpers/record/compute/state.h"

typedef struct FunctionTotals {
    int64_t calls, returns, errors, total_ns;
    bool changed;
} FunctionTotals;

/* A Payload collects the pieces of data that come before a thread's next event. */
typedef struct Payload {
    uint32_t tid;
    Data data;
    TAILQ_ENTRY(Payload) link;
} Payload;

/* A Tracer lasts until the recorder ends, so nothing frees it. */
typedef struct Tracer {
    ComputeState state;
    Signature *signatures; /* NULL until the first call */
    FunctionTotals *totals;
    TAILQ_HEAD(CallList, ApiCall) open;
    TAILQ_HEAD(, Payload) payloads;
    int64_t call_count;
    uint64_t lost;
    unsigned apis; /* a bit for each API that has been called */
    bool draws;
} Tracer;

void tracer_init(Tracer *tracer, Writer *writer, bool profile);

/* @lost is the number of events that have been lost so far. Returns false if memory has run out. */
bool tracer_take(Tracer *tracer, const CallHead *event, uint64_t lost);

/* Writes the totals that have changed. Call it before each commit. */
void tracer_write_totals(Tracer *tracer);

/* Leaked objects are written only for a program that was @seen_to_end. */
void tracer_finish(Tracer *tracer, bool seen_to_end);

/* This also sets a bit in @apis for each API that has launched a kernel. */
int64_t tracer_count_launches(const Tracer *tracer, uint32_t *apis);
