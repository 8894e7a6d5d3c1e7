/* SPDX-License-Identifier: MIT */
#include "agent/analysis/critical-path.h"

#include <fnmatch.h>

#include "agent/analysis/stack.h"

/* A real stall has a few thousand waits at most, but those in a damaged file could lead round in
 * circles. */
#define STEPS_MAX 100000

/* A thread that its runtime holds is waiting for a collection if a collector works for this share
 * of the wait. */
#define COLLECTING_SHARE_MIN 0.25

static void add_segment(CriticalPath *path, const Chain *waiters, ChainLink link, ThreadState state,
                        int64_t start_ns, double time_ns) {
    Segment *segment = time_ns > 0 ? ARRAY_APPEND(path->segments, path->count) : NULL;

    path->out_of_memory |= time_ns > 0 && !segment;
    if (segment) {
        *segment = (Segment){*waiters, stack_named_call(path->evidence, link.stack)->function,
                             start_ns, time_ns, waiters->length ? THREAD_BLOCKED : state};
        segment->chain.links[segment->chain.length++] = link;
    }
}

/* The thread names are those of Mesa's and DXVK's shader compiler queues. */
static Cause cause_of_sample(const CaptureEvidence *evidence, const Sample *sample) {
    if (stack_compiles(evidence, sample->stack) ||
        fnmatch("@(*:sh?(lo|_opt)+([0-9])|dxvk-shader*|dxvk-pcompiler)",
                evidence_thread_name(evidence, sample->tid), FNM_EXTMATCH) == 0)
        return CAUSE_COMPILE;
    return sample->reading && !stack_in_graphics(evidence, sample->stack) ? CAUSE_IO : CAUSE_CPU;
}

Cause cause_of_wait(const CaptureEvidence *evidence, WaitKind kind, StackId stack) {
    static const Cause causes[WAIT_KINDS] = {
        [WAIT_FUTEX] = CAUSE_LOCK,  [WAIT_SLEEP] = CAUSE_SLEEP, [WAIT_POLL] = CAUSE_SLEEP,
        [WAIT_TRANSFER] = CAUSE_IO, [WAIT_DISK] = CAUSE_IO,
    };

    if (kind == WAIT_NONE)
        return CAUSE_SCHEDULING;
    if (stack_compiles(evidence, stack))
        return CAUSE_COMPILE;
    if (kind != WAIT_DISK && stack_in_graphics(evidence, stack))
        return CAUSE_PRESENT;
    if (kind == WAIT_TRANSFER && stack_shows(evidence, stack, ACTIVITY_AWAITING_OBJECT))
        return CAUSE_LOCK;
    return causes[kind];
}

ChainLink link_of_sample(const CaptureEvidence *evidence, const Sample *sample) {
    return (ChainLink){sample->tid, cause_of_sample(evidence, sample), sample->stack};
}

ChainLink link_of_checkup(const CaptureEvidence *evidence, const Checkup *checkup) {
    return (ChainLink){
        0, checkup->kind ? cause_of_wait(evidence, checkup->kind, checkup->stack) : CAUSE_CPU,
        checkup->stack};
}

static void add_samples(CriticalPath *path, const Chain *waiters, uint32_t tid, Span span) {
    const CaptureEvidence *evidence = path->evidence;

    for (size_t i = SORTED_FIND(evidence->samples, evidence->sample_count, span.start_ns);
         i < evidence->sample_count && evidence->samples[i].time_ns < span.end_ns; i++) {
        const Sample *sample = &evidence->samples[i];

        if (sample->tid == tid && sample->counter == COUNTER_CLOCK)
            add_segment(path, waiters, link_of_sample(evidence, sample), THREAD_RUNNING,
                        sample->time_ns, SAMPLE_NS);
    }
}

/* Returns the index of the first wait of @tid that ends after @time_ns, if it has one. */
static size_t find_wait(const CaptureEvidence *evidence, uint32_t tid, int64_t time_ns) {
    size_t low = 0, high = evidence->wait_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const ThreadWait *wait = &evidence->waits[middle];

        if (wait->tid < tid || (wait->tid == tid && wait->end_ns <= time_ns))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Span within(Span span, int64_t start_ns, int64_t end_ns) {
    return (Span){MAX(span.start_ns, start_ns), MIN(span.end_ns, end_ns)};
}

static double length_of(Span span) {
    return (double)(span.end_ns - span.start_ns);
}

/* To a thread that waits for the driver, the driver's own threads are part of the driver. So the
 * segments from @first on that end in such a thread are given to @link, which then waited either
 * for a compiler or for the drawing. */
static void fold_into_driver(CriticalPath *path, size_t first, const Chain *waiters, ChainLink link,
                             Span span) {
    size_t count = TAKE_AS(path->count, first);
    double time_ns = length_of(span), compile_ns = 0;

    for (size_t i = first; i < count; i++) {
        const Segment *segment = &path->segments[i];
        const ChainLink *end = chain_end(&segment->chain);

        if (stack_own_call(path->evidence, end->stack)) {
            time_ns -= segment->time_ns;
            path->segments[path->count++] = *segment;
        } else if (end->cause == CAUSE_COMPILE) {
            compile_ns += segment->time_ns;
        }
    }
    add_segment(path, waiters, link, THREAD_BLOCKED, span.start_ns, time_ns - compile_ns);
    add_segment(path, waiters, (ChainLink){link.tid, CAUSE_COMPILE, link.stack}, THREAD_BLOCKED,
                span.start_ns, compile_ns);
}

static bool is_collection(const CaptureEvidence *evidence, const ThreadWait *wait, Span span) {
    double collecting_ns = 0;

    if (!wait->kind || !stack_shows(evidence, wait->stack, ACTIVITY_HELD))
        return false;
    for (size_t i = SORTED_FIND(evidence->samples, evidence->sample_count, span.start_ns);
         i < evidence->sample_count && evidence->samples[i].time_ns < span.end_ns; i++)
        if (evidence->samples[i].counter == COUNTER_CLOCK &&
            stack_shows(evidence, evidence->samples[i].stack, ACTIVITY_COLLECTING))
            collecting_ns += SAMPLE_NS;
    return collecting_ns >= length_of(span) * COLLECTING_SHARE_MIN;
}

static void follow(CriticalPath *path, const Chain *waiters, uint32_t tid, Span span);

static void follow_wait(CriticalPath *path, const Chain *waiters, const ThreadWait *wait,
                        Span span) {
    ChainLink link = {wait->tid, cause_of_wait(path->evidence, wait->kind, wait->stack),
                      wait->stack};
    size_t first = path->count;
    Chain chain = *waiters;

    if (is_collection(path->evidence, wait, span))
        link.cause = CAUSE_GC;
    if (!wait->waker || wait->kind == WAIT_DISK || link.cause == CAUSE_GC ||
        chain.length + 1 == CHAIN_MAX) {
        add_segment(path, waiters, link, THREAD_BLOCKED, span.start_ns, length_of(span));
        return;
    }

    chain.links[chain.length++] = (ChainLink){wait->tid, CAUSE_LOCK, wait->stack};
    follow(path, &chain, wait->waker, span);
    if (link.cause == CAUSE_PRESENT || link.cause == CAUSE_COMPILE)
        fold_into_driver(path, first, waiters, link, span);
}

static void follow(CriticalPath *path, const Chain *waiters, uint32_t tid, Span span) {
    const CaptureEvidence *evidence = path->evidence;

    if (span.end_ns <= span.start_ns)
        return;
    add_samples(path, waiters, tid, span);

    for (size_t i = find_wait(evidence, tid, span.start_ns); i < evidence->wait_count; i++) {
        const ThreadWait *wait = &evidence->waits[i];

        if (wait->tid != tid || wait->start_ns >= span.end_ns || ++path->steps > STEPS_MAX)
            break;
        follow_wait(path, waiters, wait, within(span, wait->start_ns, wait->woken_ns));
        add_segment(path, waiters, (ChainLink){tid, CAUSE_SCHEDULING, wait->stack}, THREAD_RUNNABLE,
                    wait->woken_ns, length_of(within(span, wait->woken_ns, wait->end_ns)));
    }
}

void path_follow(CriticalPath *path, uint32_t tid, Span span) {
    follow(path, &(Chain){}, tid, span);
}

void path_add_samples(CriticalPath *path, uint32_t tid, Span span) {
    add_samples(path, &(Chain){}, tid, span);
}

void path_clear(CriticalPath *path) {
    free(TAKE(path->segments));
    path->count = path->steps = 0;
}
