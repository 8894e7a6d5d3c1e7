/* SPDX-License-Identifier: MIT */
/* Puts the events of compute calls together, and turns each call into its capture's rows. In watch
 * depth those are totals only. */
#pragma once

#include "daemon/helpers/record/compute/state.h"

typedef struct FunctionTotals {
    int64_t calls, returns, errors, total_ns;
    bool changed;
} FunctionTotals;

/* Data whose event is yet to come. */
typedef struct Payload {
    uint32_t tid;
    Data data;
    TAILQ_ENTRY(Payload) link;
} Payload;

/* It lasts until the recorder ends. */
typedef struct Tracer {
    ComputeState state;
    Signature *signatures; /* NULL until the first call */
    FunctionTotals *totals;
    TAILQ_HEAD(CallList, ApiCall) open;
    TAILQ_HEAD(, Payload) payloads;
    int64_t call_count;
    uint64_t lost;
    unsigned apis; /* that have been called */
    bool draws;
} Tracer;

void tracer_init(Tracer *tracer, Writer *writer, bool profile);

/* @lost is the number of events that have been lost so far. False if memory has run out. */
bool tracer_take(Tracer *tracer, const CallHead *event, uint64_t lost);

/* Before each commit. */
void tracer_write_totals(Tracer *tracer);

/* Only a program that was @seen_to_end has left objects behind. */
void tracer_finish(Tracer *tracer, bool seen_to_end);

/* It adds the APIs that have launched to @apis. */
int64_t tracer_count_launches(const Tracer *tracer, uint32_t *apis);
