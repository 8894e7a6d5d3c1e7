/* SPDX-License-Identifier: MIT */
/* Writes the table `checkups`. A checkup is a snapshot of an ordinary frame: the CPU times of all
 * threads, where the presenting and the main thread are, and then a record that ends it. */
#pragma once

#include "daemon/helpers/unwind/stall.h"

/* A Look is where a thread was off its CPU. */
typedef struct Look {
    int64_t stack;
    WaitKind kind;
} Look;

typedef struct CheckedThread {
    uint32_t tid;
    int64_t found_ns; /* when and where the last snapshot found it */
    Look found;
    int64_t cpu_ns, runnable_ns; /* Linux's totals at the last checkup */
} CheckedThread;

typedef struct Checkups {
    CheckedThread *main; /* the first thread of the process, once a snapshot has found it */
    int64_t last_ns;     /* when the last checkup ended */

    /* The thread that has been busiest since then is kept here. */
    uint32_t busiest;
    int64_t busy_ns;
} Checkups;

/* Takes an EVIDENCE_USAGE, and returns the CPU time that the thread has used since its last. */
int64_t checkups_take_usage(Checkups *checkups, CheckedThread *thread, const Evidence *record);

/* Takes an EVIDENCE_STILL_ASLEEP or an EVIDENCE_STILL_RUNNABLE. */
void checkups_take_snapshot(Checkups *checkups, CheckedThread *thread, Observation seen);

void checkups_end(Checkups *checkups, CheckedThread *presenter, int64_t time_ns, Outbox *outbox);
