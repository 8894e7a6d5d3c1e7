/* SPDX-License-Identifier: MIT */
#include "agent/analysis/thread-index.h"

#include "agent/analysis/critical-path.h"
#include "agent/analysis/stack.h"
#include "daemon/common/clock.h"

/* A thread is in the background if it runs for less than the first share of its time, and for less
 * than the second share of the time that the busiest thread runs. It must also live for the third
 * share of the longest life, because a thread that is started for one job waits for that job. */
#define BACKGROUND_OWN_SHARE 0.01
#define BACKGROUND_BUSIEST_SHARE 0.1
#define BACKGROUND_LIFE_SHARE 0.1

/* A greater weight can only come from a damaged file. */
#define WEIGHT_MAX 1e9

#define RECENT_TIDS 256

/* A WaitSite is what a stack says about the waits in it. */
typedef struct WaitSite {
    bool is_known, has_own_code, takes_lock, is_in_driver, is_held;
} WaitSite;

typedef struct Indexer {
    ThreadIndex *index;
    const CaptureEvidence *evidence;
    WaitSite *sites; /* one for each stack */
    uint32_t recent[RECENT_TIDS];
} Indexer;

bool capture_has_waits(const Capture *capture) {
    return capture->evidence.has_waits || capture->evidence.wait_sample_count;
}

uint32_t thread_index_find(const ThreadIndex *index, uint32_t tid) {
    const IndexedThread *thread = SORTED_FIND_EXACTLY(index->threads, index->count, tid);

    return thread ? (uint32_t)(thread - index->threads) : NO_THREAD;
}

/* This may add a thread more than once. list_threads() removes the copies. */
static int note_thread(Indexer *indexer, uint32_t tid) {
    if (TAKE_AS(indexer->recent[tid % RECENT_TIDS], tid) == tid && tid)
        return 0;

    IndexedThread *thread = ARRAY_APPEND(indexer->index->threads, indexer->index->count);
    if (!thread)
        return -ENOMEM;
    thread->tid = tid;
    return 0;
}

static int list_threads(Indexer *indexer) {
    ThreadIndex *index = indexer->index;
    const Capture *capture = index->capture;
    int r = note_thread(indexer, capture->head.info.pid);

    FOREACH_ARRAY (sample, indexer->evidence->samples, indexer->evidence->sample_count)
        r = r ?: note_thread(indexer, sample->tid);
    FOREACH_ARRAY (wait, indexer->evidence->wait_samples, indexer->evidence->wait_sample_count)
        r = r ?: note_thread(indexer, wait->tid);
    if (r < 0)
        return r;

    size_t count = TAKE_AS(index->count, 0);
    SORTED_SORT(index->threads, count);
    FOREACH_ARRAY (thread, index->threads, count)
        if (!index->count || index->threads[index->count - 1].tid != thread->tid)
            index->threads[index->count++] = *thread;
    return 0;
}

static void set_leader(ThreadIndex *index, uint32_t tid) {
    uint32_t place = thread_index_find(index, tid);

    if (place != NO_THREAD)
        index->threads[place].leads = true;
}

static void find_leaders(ThreadIndex *index) {
    set_leader(index, index->capture->head.info.pid);
    FOREACH_ARRAY (series, index->capture->series, index->capture->series_count)
        FOREACH_ARRAY (frame, series->presents, series->count)
            if (frame == series->presents || frame[-1].tid != frame->tid)
                set_leader(index, frame->tid);
}

static const WaitSite *read_site(Indexer *indexer, StackId stack) {
    const CaptureEvidence *evidence = indexer->evidence;
    WaitSite *site = &indexer->sites[stack];

    if (site->is_known)
        return site;

    const LockCall *call = lock_calls_read(&indexer->index->lock_calls, stack);
    bool has_own_code = stack_own_call(evidence, stack);

    indexer->index->waiters[stack] =
        call->user->function ? (StackId)(call->user - evidence->stacks) : stack;
    *site = (WaitSite){true, has_own_code, call->takes_lock,
                       has_own_code && stack_in_graphics(evidence, stack),
                       stack_shows(evidence, stack, ACTIVITY_HELD)};
    return site;
}

static TimeKind kind_of(WaitKind wait, const WaitSite *site) {
    static const TimeKind kinds[WAIT_KINDS] = {
        [WAIT_NONE] = TIME_CPU,          [WAIT_YIELD] = TIME_CPU,   [WAIT_FUTEX] = TIME_THREAD,
        [WAIT_SLEEP] = TIME_SLEEP,       [WAIT_POLL] = TIME_POLL,   [WAIT_TRANSFER] = TIME_IO,
        [WAIT_DISK] = TIME_DISK,         [WAIT_FAULT] = TIME_OTHER, [WAIT_OTHER] = TIME_OTHER,
        [WAIT_COMPOSITOR] = TIME_DRIVER,
    };
    TimeKind kind = kinds[wait];

    if (kind == TIME_RUNNING || kind == TIME_CPU || kind == TIME_DISK)
        return kind;
    if (site->is_in_driver)
        return TIME_DRIVER;

    /* A wait for a lock that times out is recorded as a sleep. */
    if (site->takes_lock && (kind == TIME_THREAD || kind == TIME_SLEEP))
        return TIME_LOCK;
    return site->is_held && kind == TIME_THREAD ? TIME_RUNTIME : kind;
}

static int add_sample(Indexer *indexer, const Sample *sample) {
    ThreadIndex *index = indexer->index;
    IndexedThread *thread = &index->threads[thread_index_find(index, sample->tid)];
    Sample *copy = ARRAY_APPEND(thread->samples, thread->sample_count);

    if (!copy)
        return -ENOMEM;
    *copy = *sample;
    thread->running_ms += sample->counter == COUNTER_CLOCK ? SAMPLE_NS / NS_PER_MS : 0;
    thread->runs_own_code =
        thread->runs_own_code || stack_own_call(indexer->evidence, sample->stack);
    index->busiest_ms = MAX(index->busiest_ms, thread->running_ms);
    return 0;
}

static int add_wait(Indexer *indexer, const WaitSample *sample) {
    ThreadIndex *index = indexer->index;
    uint32_t woken = thread_index_find(index, sample->tid);
    IndexedThread *thread = &index->threads[woken];
    const WaitSite *site = read_site(indexer, sample->stack);
    TimeKind kind = kind_of(sample->kind, site);

    /* A thread that spins has samples for that time. */
    if (kind == TIME_RUNNING || sample->end_ns <= sample->start_ns ||
        !(sample->weight > 0 && sample->weight < WEIGHT_MAX))
        return 0;

    uint32_t waker = sample->waker && sample->waker != sample->tid
                         ? thread_index_find(index, sample->waker)
                         : NO_THREAD;
    IndexedWait *wait = ARRAY_APPEND(thread->waits, thread->wait_count);
    if (!wait)
        return -ENOMEM;
    *wait = (IndexedWait){
        sample->end_ns, sample->start_ns,  (float)sample->weight, sample->stack, waker,
        kind,           site->has_own_code};

    double ms = sample->weight * (double)(wait->end_ns - wait->start_ns) / NS_PER_MS;
    thread->waiting_ms += ms;
    if (waker != NO_THREAD && kind == TIME_LOCK)
        index->threads[waker].blocking_ms += ms;
    thread->runs_own_code |= site->has_own_code;
    if (waker == NO_THREAD || site->takes_lock || kind == TIME_RUNTIME || kind == TIME_OTHER)
        return 0;

    Wake *wake = ARRAY_APPEND(index->wakes, index->wake_count);
    if (!wake)
        return -ENOMEM;
    *wake = (Wake){wait->end_ns, waker, woken, wait->weight};
    thread->wakes += wait->weight;
    return 0;
}

static double life_ms_of(const IndexedThread *thread) {
    return thread->running_ms + thread->waiting_ms;
}

static void indexer_clear(Indexer *indexer) {
    free(indexer->sites);
}

int thread_index_build(ThreadIndex *index, const Capture *capture) {
    const CaptureEvidence *evidence = &capture->evidence;
    _cleanup_(indexer_clear) Indexer indexer = {index, evidence};
    int r = 0;

    *index = (ThreadIndex){capture};
    if (!capture_has_waits(capture))
        return 0;

    indexer.sites = calloc(evidence->stack_count + 1, sizeof(*indexer.sites));
    index->waiters = calloc(evidence->stack_count + 1, sizeof(*index->waiters));
    if (!indexer.sites || !index->waiters || lock_calls_init(&index->lock_calls, evidence) < 0 ||
        list_threads(&indexer) < 0)
        return -ENOMEM;

    find_leaders(index);
    FOREACH_ARRAY (sample, evidence->samples, evidence->sample_count)
        r = r ?: add_sample(&indexer, sample);
    FOREACH_ARRAY (sample, evidence->wait_samples, evidence->wait_sample_count)
        r = r ?: add_wait(&indexer, sample);
    FOREACH_ARRAY (thread, index->threads, index->count) {
        SORTED_SORT(thread->waits, thread->wait_count);
        index->longest_life_ms = MAX(index->longest_life_ms, life_ms_of(thread));
    }
    SORTED_SORT(index->wakes, index->wake_count);
    return r;
}

void thread_index_clear(ThreadIndex *index) {
    FOREACH_ARRAY (thread, index->threads, index->count) {
        free(thread->samples);
        free(thread->waits);
    }
    free(index->threads);
    free(index->wakes);
    free(index->waiters);
    lock_calls_clear(&index->lock_calls);
    *index = (ThreadIndex){};
}

/* Keeping others waiting for a lock counts like running, because that is how a sleep slows them. */
static bool is_in_background(const ThreadIndex *index, const IndexedThread *thread) {
    return thread->running_ms + thread->blocking_ms < BACKGROUND_OWN_SHARE * life_ms_of(thread) &&
           thread->running_ms < BACKGROUND_BUSIEST_SHARE * index->busiest_ms &&
           life_ms_of(thread) >= BACKGROUND_LIFE_SHARE * index->longest_life_ms;
}

/* A thread that waits for another one either waits for work, or for a result whose making shows in
 * the other thread. Either way little is lost by leaving the wait out. */
bool wait_is_idle(const ThreadIndex *index, const IndexedThread *thread, const IndexedWait *wait) {
    if (wait->kind == TIME_CPU || wait->kind == TIME_DISK)
        return false;

    /* A launcher, or a main() that only starts the workers, spends the run in one join. */
    if (thread->leads)
        return wait->kind == TIME_THREAD && is_in_background(index, thread) &&
               (double)(wait->end_ns - wait->start_ns) / NS_PER_MS > thread->waiting_ms / 2;
    if (!wait->in_own_code || wait->kind == TIME_THREAD)
        return true;
    return wait->kind != TIME_LOCK && wait->kind != TIME_DRIVER && is_in_background(index, thread);
}
