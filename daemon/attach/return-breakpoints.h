/* SPDX-License-Identifier: MIT */
/*
 * Sets and removes the hardware breakpoints that end a profile's present calls.
 *
 * The present probe keeps the slot's ReturnPoints (include/return-points.h), and this module makes
 * the breakpoints match them. It does that in a job, because opening a perf event can wait for the
 * program.
 */
#pragma once

#include "daemon/attach/bpf.h"
#include "daemon/base/services.h"

typedef struct ReturnBreakpoints {
    const Services *services;
    const Lease *lease;
    pid_t pid;
    int pidfd;            /* borrowed */
    JobFunction *changed; /* called on the event loop after each job */
    void *data;

    /* The rest belongs to the job while one is running. */
    Job job;
    struct ReturnBreakpoint {
        uint64_t claim; /* the ReturnPoint.claimed_at that was last acted on, or 0 */
        int link;       /* has no meaning without a claim, and is negative if it was refused */
    } items[RETURN_POINTS];
} ReturnBreakpoints;

/* Brings the breakpoints up to date with the slot. A disabled slot has none, nor has Wine's. */
void return_breakpoints_advance(ReturnBreakpoints *breakpoints);

bool return_breakpoints_are_gone(const ReturnBreakpoints *breakpoints);
