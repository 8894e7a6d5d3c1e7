/* SPDX-License-Identifier: MIT */
/* A thread index has a profile's samples and waits thread by thread, so that what one thread did at
 * some time is found without reading the rest. It also says what each wait was for. */
#pragma once

#include "agent/analysis/lock-calls.h"
#include "agent/capture/capture.h"

/* A TimeKind says how a thread spent some time: running, or waiting for something. */
typedef enum TimeKind {
    TIME_RUNNING,
    TIME_CPU, /* it could run, but had no CPU */
    TIME_LOCK,
    TIME_THREAD, /* for another thread, at a condition variable, a semaphore or a join */
    TIME_SLEEP,
    TIME_POLL,
    TIME_IO,
    TIME_DISK,
    TIME_DRIVER,  /* in a driver or a display library that the program has called */
    TIME_RUNTIME, /* its runtime has stopped it, usually to collect garbage */
    TIME_OTHER,
    TIME_KINDS,
} TimeKind;

#define NO_THREAD UINT32_MAX

typedef struct IndexedWait {
    int64_t end_ns, start_ns;
    float weight;
    StackId stack;
    uint32_t waker; /* a place in ThreadIndex.threads, or NO_THREAD */
    uint8_t kind;   /* a TimeKind */
    bool in_own_code;
} IndexedWait;

/* Both arrays are in the order of time. */
typedef struct IndexedThread {
    int64_t tid;
    Sample *samples;
    IndexedWait *waits;
    size_t sample_count, wait_count;
    double running_ms, waiting_ms;
    double blocking_ms; /* how long others waited for locks that it released */
    double wakes;       /* the number of times that another thread gave it work or a result */
    bool runs_own_code;
    bool leads; /* it is the main thread, or it ends frames */
} IndexedThread;

/* In a Wake one thread gives another work or a result. Releasing a lock does not count. */
typedef struct Wake {
    int64_t time_ns;
    uint32_t waker, woken; /* places in ThreadIndex.threads */
    float weight;
} Wake;

typedef struct ThreadIndex {
    const Capture *capture;
    IndexedThread *threads; /* in the order of their ids; NULL if the capture has no waits */
    Wake *wakes;            /* in the order of time */
    size_t count, wake_count;
    StackId *waiters; /* for the stack of each wait, the call that is said to wait */
    LockCalls lock_calls;
    double busiest_ms, longest_life_ms;
} ThreadIndex;

/* Tells whether the capture is a profile that recorded where its threads waited. */
bool capture_has_waits(const Capture *capture);

/* The index borrows @capture. Clear it even if this fails. */
int thread_index_build(ThreadIndex *index, const Capture *capture);
void thread_index_clear(ThreadIndex *index);

/* Returns the place of a thread in ThreadIndex.threads, or NO_THREAD. */
uint32_t thread_index_find(const ThreadIndex *index, uint32_t tid);

/* Tells whether @thread waits only because it has nothing to do. */
bool wait_is_idle(const ThreadIndex *index, const IndexedThread *thread, const IndexedWait *wait);
