/* SPDX-License-Identifier: MIT */
#include "agent/analysis/locks.h"

#include <errno.h>
#include <search.h>

#include "daemon/common/clock.h"

/* A wait is divided among at most this many holders, and the last of them gets the rest. */
#define HOLDERS_PER_WAIT 64

/* Any lock of a runtime or of the C library is met now and then. */
#define WAITED_MS_MIN 1

typedef struct LockWait {
    int64_t end_ns;
    const WaitSample *sample;
    FunctionId function, holder;

    /* The wait in which the holder got this lock from an earlier one, or NULL. */
    const struct LockWait *handed_over;
} LockWait;

/* This is how long the threads in `function` waited while `holder` had their lock. */
typedef struct Holding {
    FunctionId function, holder;
    double ms;
} Holding;

typedef struct Search {
    const Capture *capture;
    LockCalls *calls;
    LockWait *waits;
    size_t wait_count;
    Lock *locks;    /* one for each function */
    void *holdings; /* a tree */
} Search;

static void search_clear(Search *search) {
    free(search->waits);
    tdestroy(search->holdings, free);
}

static int64_t start_in_part(const Capture *capture, const WaitSample *sample) {
    return MAX(sample->start_ns, capture->head.part.start_ns);
}

/* Returns the weighted length of @from_ns to @to_ns, as far as it lies in the part that was read.
 */
static double ms_in_part(const Capture *capture, const WaitSample *sample, int64_t from_ns,
                         int64_t to_ns) {
    to_ns = MIN(to_ns, capture->head.part.end_ns ?: INT64_MAX);
    return to_ns > from_ns ? sample->weight * (double)(to_ns - from_ns) / NS_PER_MS : 0;
}

/* A wait that timed out, and the wait for a CPU that follows a wake-up, have other kinds. */
static bool is_on_futex(const WaitSample *sample) {
    return sample->kind == WAIT_FUTEX || sample->futex;
}

static int add_wait(Search *search, const WaitSample *sample) {
    const LockCall *call =
        is_on_futex(sample) ? lock_calls_read(search->calls, sample->stack) : NULL;

    if (!call || !call->takes_lock || !call->user->function || !(sample->weight > 0))
        return 0;

    Lock *lock = &search->locks[call->user->function];
    double ms =
        ms_in_part(search->capture, sample, start_in_part(search->capture, sample), sample->end_ns);

    lock->waited_ms += ms;
    if (ms / sample->weight > lock->longest_ms) {
        lock->longest_ms = ms / sample->weight;
        lock->waiter = call->user;
        lock->callee = call->callee;
    }
    if (sample->kind == WAIT_NONE)
        return 0;

    LockWait *wait = ARRAY_APPEND(search->waits, search->wait_count);
    if (!wait)
        return -ENOMEM;
    *wait = (LockWait){sample->end_ns, sample, call->user->function,
                       lock_calls_read(search->calls, sample->waker_stack)->user->function};
    lock->waits += sample->weight;
    return 0;
}

/* Threads that queue for a lock wake one another in turn, so a waker may have had the lock only for
 * a moment. This links each wait to the one in which its waker got the same lock. Where each thread
 * sleeps on a futex of its own, as in Java, it is the same lock if the waker releases it in the
 * function in which it waited. */
static int link_handovers(Search *search) {
    const CaptureEvidence *evidence = &search->capture->evidence;
    _cleanup_(freep) const LockWait **latest = calloc(evidence->thread_count + 1, sizeof(*latest));

    if (!latest)
        return -ENOMEM;
    SORTED_SORT(search->waits, search->wait_count);
    FOREACH_ARRAY (wait, search->waits, search->wait_count) {
        const WaitSample *sample = wait->sample;
        const LockWait *before =
            latest[SORTED_FIND(evidence->threads, evidence->thread_count, sample->waker)];

        if (before && before->sample->tid == sample->waker &&
            ((sample->futex && before->sample->futex == sample->futex) ||
             before->function == wait->holder))
            wait->handed_over = before;
        latest[SORTED_FIND(evidence->threads, evidence->thread_count, sample->tid)] = wait;
    }
    return 0;
}

static int compare_holdings(const void *left, const void *right) {
    const Holding *a = left, *b = right;

    return COMPARE(a->function, b->function) ?: COMPARE(a->holder, b->holder);
}

static int add_holding(Search *search, Holding more) {
    Holding **known = tfind(&more, &search->holdings, compare_holdings);
    Lock *lock = &search->locks[more.function];

    if (!known) {
        _cleanup_(freep) Holding *added = malloc(sizeof(*added));

        if (!added)
            return -ENOMEM;
        *added = (Holding){more.function, more.holder};
        if (!(known = tsearch(added, &search->holdings, compare_holdings)))
            return -ENOMEM;
        added = NULL;
    }
    (*known)->ms += more.ms;
    lock->seen_ms += more.ms;
    if ((*known)->ms > lock->holder_ms) {
        lock->holder_ms = (*known)->ms;
        lock->holder = more.holder;
    }
    return 0;
}

/* Divides @wait among the functions that held the lock meanwhile, from the last to the first. */
static int divide_wait(Search *search, const LockWait *wait) {
    int64_t start_ns = start_in_part(search->capture, wait->sample);
    const LockWait *turn = wait;
    int r = 0;

    for (int left = HOLDERS_PER_WAIT; turn && turn->end_ns > start_ns && r == 0; left--) {
        const LockWait *before = left > 1 ? turn->handed_over : NULL;
        double ms = ms_in_part(search->capture, wait->sample,
                               MAX(before ? before->end_ns : 0, start_ns), turn->end_ns);

        if (turn->holder)
            r = add_holding(search, (Holding){wait->function, turn->holder, ms});
        turn = before;
    }
    return r;
}

static int compare_locks(const void *left, const void *right) {
    const Lock *a = left, *b = right;

    return COMPARE(b->waited_ms, a->waited_ms) ?: COMPARE(a->waiter->function, b->waiter->function);
}

int locks_find(Locks *locks, ThreadIndex *index) {
    const CaptureEvidence *evidence = &index->capture->evidence;
    _cleanup_(search_clear) Search search = {index->capture, &index->lock_calls};
    int r;

    *locks = (Locks){};
    if (!evidence->wait_sample_count)
        return 0;
    search.locks = locks->items = calloc(evidence->function_count, sizeof(Lock));
    r = search.locks ? 0 : -ENOMEM;

    FOREACH_ARRAY (sample, evidence->wait_samples, evidence->wait_sample_count)
        r = r ?: add_wait(&search, sample);
    r = r ?: link_handovers(&search);
    FOREACH_ARRAY (wait, search.waits, search.wait_count)
        r = r ?: divide_wait(&search, wait);
    if (r < 0)
        return r;

    FOREACH_ARRAY (lock, search.locks, evidence->function_count)
        if (lock->waited_ms >= WAITED_MS_MIN)
            locks->items[locks->count++] = *lock;
    qsort(locks->items, locks->count, sizeof(Lock), compare_locks);
    return 0;
}
