/* SPDX-License-Identifier: MIT */
/* Follows each thread through the evidence, and makes samples, waits and checkups of it. */
#pragma once

#include "daemon/helpers/unwind/stacks.h"

typedef struct Thread Thread;

typedef struct Wait {
    Thread *thread, *waker;
    int64_t start_ns, woken_ns, end_ns, stack;
    WaitKind kind;
} Wait;

typedef struct Threads {
    Outbox *outbox;
    Stacks *stacks;
    void *tree;

    /* Of the stall that is open, in the order of their ends. */
    Wait *waits;
    size_t wait_count;

    /* Since the last checkup. */
    int64_t checkup_ns, busy_ns;
    const Thread *busiest;
    Evidence open_stall; /* as it would be closed; its window is 0 if there is none */
} Threads;

/* @record may go on with a stack, and then @size says so. */
void threads_take(Threads *threads, const Evidence *record, size_t size);

/* Closes a stall that the program's end, or the capture's, has left open. */
void threads_finish(Threads *threads, int64_t now_ns);
