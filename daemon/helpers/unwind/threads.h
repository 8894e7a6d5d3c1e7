/* SPDX-License-Identifier: MIT */
/* Follows each of the process's threads through the records that the BPF programs send. It names
 * the threads, has their stacks unwound, writes the samples, and hands the other records to the
 * modules for stalls, checkups and a profile's waits. include/evidence.h describes the records. */
#pragma once

#include "daemon/helpers/unwind/checkups.h"
#include "daemon/helpers/unwind/stacks.h"
#include "daemon/helpers/unwind/stall.h"

typedef struct Thread Thread;

typedef struct Threads {
    Outbox *outbox;
    Stacks *stacks;
    void *tree;
    Checkups checkups;
    Stall stall;
    Evidence open_stall; /* the record that would close it; its window is 0 if there is none */
} Threads;

/* Takes one record. A stack follows it if @size is larger than the record itself. */
void threads_take(Threads *threads, const Evidence *record, size_t size);

/* Closes a stall that the program's end, or the capture's, has left open. */
void threads_finish(Threads *threads, int64_t now_ns);
