/* SPDX-License-Identifier: MIT */
/* Turns the waits of a profile into rows. bpf/wait-samples.bpf.c sends a wait, its stack and its
 * waker's stack as separate records. The stack can come before or after the wait, or not at all, so
 * a key ties them together. */
#pragma once

#include "daemon/protocol/outbox.h"
#include "include/evidence.h"

typedef struct KeyedStack {
    uint64_t key;
    int64_t id;
} KeyedStack;

typedef struct HeldWait {
    WaitEvidence record;
    int64_t waker_stack;
} HeldWait;

/* This is kept for each thread. */
typedef struct WaitSamples {
    KeyedStack stack, waker_stack; /* the latest of each that has come */
    HeldWait *held;                /* the waits whose stack may still come, all with one key */
    size_t held_count;
} WaitSamples;

void wait_samples_take(WaitSamples *samples, const WaitEvidence *record, Outbox *outbox);
void wait_samples_take_stack(WaitSamples *samples, KeyedStack stack, Outbox *outbox);

/* Writes the waits that are held, without a stack unless theirs has come. */
void wait_samples_flush(WaitSamples *samples, Outbox *outbox);
