/* SPDX-License-Identifier: MIT */
/* Reads from a stack whether its thread waits for a lock, and in which of the program's functions.
 * To Linux, a wait for a lock looks like one for a condition or for work: all are futex waits. Only
 * the functions on the stack tell them apart. */
#pragma once

#include "agent/capture/evidence.h"

typedef struct LockCall {
    const StackCall *user; /* the call that takes or releases the lock; never NULL */
    FunctionId callee;     /* the function that it called to do so, or 0 */
    bool takes_lock;
} LockCall;

/* Remembers what each function and stack has turned out to be. */
typedef struct LockCalls {
    const CaptureEvidence *evidence;
    uint8_t *parts;
    LockCall *of_stacks;
} LockCalls;

int lock_calls_init(LockCalls *calls, const CaptureEvidence *evidence);
void lock_calls_clear(LockCalls *calls);

const LockCall *lock_calls_read(LockCalls *calls, StackId stack);
