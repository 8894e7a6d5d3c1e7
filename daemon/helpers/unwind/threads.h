/* SPDX-License-Identifier: MIT */
/* Follows each of the process's threads through the records that the BPF programs send, and turns
 * those into rows: samples, the waits of each stall, and checkups. include/evidence.h describes the
 * records, and bpf/stalls.h what a stall and a checkup are. */
#pragma once

#include "daemon/helpers/unwind/stacks.h"
#include "daemon/helpers/unwind/stall.h"

typedef struct Thread Thread;

typedef struct Threads {
    Outbox *outbox;
    Stacks *stacks;
    void *tree;
    Thread *main; /* the first thread of the process, once a snapshot has found it */
    Stall stall;

    /* The thread that has been busiest since the last checkup is kept here. */
    int64_t checkup_ns, busy_ns;
    const Thread *busiest;
    Evidence open_stall; /* the record that would close it; its window is 0 if there is none */
} Threads;

/* Takes one record. A stack follows it if @size is larger than the record itself. */
void threads_take(Threads *threads, const Evidence *record, size_t size);

/* Closes a stall that the program's end, or the capture's, has left open. */
void threads_finish(Threads *threads, int64_t now_ns);
