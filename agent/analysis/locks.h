/* SPDX-License-Identifier: MIT */
/* Finds the contended locks of a profile. A lock is known by the function that waits for it,
 * because a program may have one for each of a million objects, and a Java monitor has no address
 * that Linux sees. Its holder is the function that released it and so ended the wait. */
#pragma once

#include "agent/analysis/thread-index.h"

typedef struct Lock {
    const StackCall *waiter; /* where the function's longest wait was */
    FunctionId callee;       /* what it called there, such as pthread_mutex_lock or malloc */
    double waits, waited_ms, longest_ms;

    FunctionId holder; /* the function that held it for most of that time, or 0 if none was seen */
    double holder_ms, seen_ms; /* the time for which it was that holder, and any that was seen */
} Lock;

/* The locks are sorted by the time waited, the most first. */
typedef struct Locks {
    Lock *items;
    size_t count;
} Locks;

/* Free @locks->items even if this fails. */
int locks_find(Locks *locks, ThreadIndex *index);
