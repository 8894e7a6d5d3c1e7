/* SPDX-License-Identifier: MIT */
#include "agent/analysis/critical-path.h"

#include <fnmatch.h>
#include <math.h>

#include "agent/analysis/stack.h"

/* A real stall has a few thousand waits at most, but those in a damaged file could lead round in
 * circles. */
#define STEPS_MAX 100000

/* A thread that its runtime holds is waiting for a collection if a collector works for this share
 * of the wait. */
#define COLLECTING_SHARE_MIN 0.25

/* The same holds for a lock in the driver and the driver's compiler threads. */
#define COMPILING_SHARE_MIN 0.5

/* A function is a frame limiter if this many of the checkups around a spin find it reading the
 * clock, and no more find it doing anything else. */
#define LIMITER_CHECKUPS_MIN 2
#define LIMITER_CHECKUPS_AROUND 16

/* A count of samples may be short by this many. */
#define SAMPLES_MISSED_MAX 2

/* A Route is the way that the path has taken to a thread. */
typedef struct Route {
    Chain waiters;
    ThreadState state; /* of the first of them */
} Route;

/* @state is that of the thread of @link. */
static void add_segment(CriticalPath *path, const Route *route, ChainLink link, ThreadState state,
                        int64_t start_ns, double time_ns) {
    Segment *segment = time_ns > 0 ? ARRAY_APPEND(path->segments, path->count) : NULL;

    path->out_of_memory |= time_ns > 0 && !segment;
    if (segment) {
        *segment = (Segment){route->waiters, stack_named_call(path->evidence, link.stack)->function,
                             start_ns, time_ns, route->waiters.length ? route->state : state};
        segment->chain.links[segment->chain.length++] = link;
    }
}

/* The thread names are those of Mesa's and DXVK's shader compiler queues. */
static bool compiles(const CaptureEvidence *evidence, uint32_t tid, StackId stack) {
    return stack_compiles(evidence, stack) ||
           fnmatch("@(*:@(sh?(lo|_opt)|zcfq)+([0-9])|dxvk-shader*|dxvk-pcompiler)",
                   evidence_thread_name(evidence, tid), FNM_EXTMATCH) == 0;
}

static ChainLink link_of_sample(const CaptureEvidence *evidence, const Sample *sample) {
    ChainLink link = {sample->tid, CAUSE_CPU, sample->stack};

    if (compiles(evidence, sample->tid, sample->stack))
        link.cause = CAUSE_COMPILE;
    else if (stack_shows(evidence, sample->stack, ACTIVITY_COLLECTING))
        link.cause = CAUSE_GC;
    else if (sample->reading && !stack_in_graphics(evidence, sample->stack))
        link.cause = CAUSE_IO;
    return link;
}

static bool awaits_object(const CaptureEvidence *evidence, WaitKind kind, StackId stack) {
    return kind == WAIT_FUTEX || kind == WAIT_SPIN || kind == WAIT_YIELD ||
           (kind == WAIT_TRANSFER && stack_shows(evidence, stack, ACTIVITY_AWAITING_OBJECT));
}

/* Tells whether a thread of a translator or a driver waits to be given work. */
static bool is_idle(const CaptureEvidence *evidence, WaitKind kind, StackId stack) {
    return stack_is_helper(evidence, stack) && awaits_object(evidence, kind, stack);
}

/* Returns the cause of a wait that no thread of the same process ends. */
static Cause cause_of_wait(const CaptureEvidence *evidence, WaitKind kind, StackId stack) {
    static const Cause causes[WAIT_KINDS] = {
        [WAIT_SLEEP] = CAUSE_SLEEP, [WAIT_POLL] = CAUSE_SLEEP,         [WAIT_CLOCK] = CAUSE_SLEEP,
        [WAIT_TRANSFER] = CAUSE_IO, [WAIT_COMPOSITOR] = CAUSE_PRESENT,
    };

    if (kind == WAIT_NONE)
        return CAUSE_SCHEDULING;
    if (kind == WAIT_DISK)
        return CAUSE_IO;
    if (stack_compiles(evidence, stack))
        return CAUSE_COMPILE;
    if (stack_in_graphics(evidence, stack) && !is_idle(evidence, kind, stack))
        return CAUSE_PRESENT;
    return awaits_object(evidence, kind, stack) ? CAUSE_LOCK : causes[kind];
}

static ChainLink link_of_look(const CaptureEvidence *evidence, uint32_t tid, WaitKind kind,
                              StackId stack) {
    if (!kind)
        return link_of_sample(evidence, &(Sample){.tid = tid, .stack = stack});
    return (ChainLink){tid, cause_of_wait(evidence, kind, stack), stack, wait_spins(kind)};
}

/* A main thread that waits for a message leaves the drawing to another, so it tells nothing. */
ChainLink link_of_checkup(const CaptureEvidence *evidence, const Checkup *checkup) {
    if (checkup->main_tid && checkup->main_kind != WAIT_TRANSFER &&
        is_idle(evidence, checkup->kind, checkup->stack))
        return link_of_look(evidence, checkup->main_tid, checkup->main_kind, checkup->main_stack);
    return link_of_look(evidence, 0, checkup->kind, checkup->stack);
}

static void add_samples(CriticalPath *path, const Route *route, uint32_t tid, Span span,
                        bool spins) {
    const CaptureEvidence *evidence = path->evidence;

    for (size_t i = SORTED_FIND(evidence->samples, evidence->sample_count, span.start_ns);
         i < evidence->sample_count && evidence->samples[i].time_ns < span.end_ns; i++) {
        const Sample *sample = &evidence->samples[i];

        if (sample->tid != tid || sample->counter != COUNTER_CLOCK)
            continue;

        ChainLink link = link_of_sample(evidence, sample);
        link.spins = spins;
        add_segment(path, route, link, THREAD_RUNNING, sample->time_ns, SAMPLE_NS);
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

static ThreadState state_in(const ThreadWait *wait) {
    return wait->kind == WAIT_YIELD ? THREAD_RUNNABLE
           : wait_spins(wait->kind) ? THREAD_RUNNING
                                    : THREAD_BLOCKED;
}

/* Where a translator's thread waits for work is of no interest, so its link has no stack. */
static Route through(const CaptureEvidence *evidence, const Route *route, const ThreadWait *wait) {
    Route longer = {route->waiters, route->waiters.length ? route->state : state_in(wait)};
    StackId stack = is_idle(evidence, wait->kind, wait->stack) ? 0 : wait->stack;

    longer.waiters.links[longer.waiters.length++] =
        (ChainLink){wait->tid, CAUSE_LOCK, stack, wait_spins(wait->kind)};
    return longer;
}

/* A RivalCount counts the samples that found a thread of the process waiting for a CPU. */
typedef struct RivalCount {
    double all, others; /* the others found another program on that CPU */
    uint32_t tid;       /* a thread that waited for another program */
} RivalCount;

static RivalCount count_rivals(const CaptureEvidence *evidence, Span span) {
    RivalCount count = {};

    for (size_t i = SORTED_FIND(evidence->rivals, evidence->rival_count, span.start_ns);
         i < evidence->rival_count && evidence->rivals[i].time_ns < span.end_ns; i++) {
        count.all++;
        if (!evidence->rivals[i].is_own && evidence->rivals[i].tid) {
            count.others++;
            count.tid = evidence->rivals[i].tid;
        }
    }
    return count;
}

/* DriverWork sums up what the driver's threads did on the path during one wait for them. */
typedef struct DriverWork {
    double time_ns[CAUSE_COUNT];
    double compiler_runnable_ns; /* how long those that compile had no CPU */
    ChainLink starved;           /* the one that had no CPU for longest at a time */
    double starved_ns;
} DriverWork;

static void add_work(DriverWork *work, const CaptureEvidence *evidence, const Segment *segment) {
    const ChainLink *end = chain_end(&segment->chain);

    work->time_ns[end->cause] += segment->time_ns;
    if (end->cause != CAUSE_SCHEDULING)
        return;
    if (compiles(evidence, end->tid, end->stack))
        work->compiler_runnable_ns += segment->time_ns;
    if (segment->time_ns > work->starved_ns) {
        work->starved.tid = end->tid;
        work->starved_ns = segment->time_ns;
    }
}

/* Returns how much of @span the driver's threads lost to other programs, and not to each other.
 * Each of three estimates can miss some of that, so the largest counts. */
static double time_lost_to_rivals(const CaptureEvidence *evidence, Span span,
                                  const DriverWork *work, RivalCount rivals) {
    double samples =
        (double)(SORTED_FIND(evidence->samples, evidence->sample_count, span.end_ns) -
                 SORTED_FIND(evidence->samples, evidence->sample_count, span.start_ns));
    double runnable_ns = work->time_ns[CAUSE_SCHEDULING];
    double running_ns = work->time_ns[CAUSE_CPU] + work->time_ns[CAUSE_COMPILE];

    /* A thread cannot wait behind the process's other threads for longer than those run. */
    double unexplained_ns = runnable_ns - ((samples + SAMPLES_MISSED_MAX) * SAMPLE_NS - running_ns);
    double seen_ns = runnable_ns * rivals.others / fmax(rivals.all, 1);

    /* Threads that share out their work also lose time off the path, where one takes over from
     * another. */
    double shared_ns =
        (work->time_ns[CAUSE_CPU] + runnable_ns) * rivals.others / fmax(rivals.others + samples, 1);

    return fmax(fmax(unexplained_ns, seen_ns), shared_ns);
}

/* To a thread that waits for the driver, the driver's own threads are part of the driver. So the
 * segments from @first on that end in such a thread are given to @link, which then waited for a
 * compiler, a disk or the drawing. Only the time that other programs took from those threads is not
 * the driver's. The waker of a spin is a guess, and a driver does not spin for the program. */
static void fold_into_driver(CriticalPath *path, size_t first, const Route *route,
                             const ThreadWait *wait, ChainLink link, Span span) {
    const CaptureEvidence *evidence = path->evidence;
    size_t count = TAKE_AS(path->count, first);
    RivalCount rivals = count_rivals(evidence, span);
    DriverWork work = {.starved = {rivals.tid, CAUSE_SCHEDULING}};
    Route longer = through(evidence, route, wait);
    double rest_ns = length_of(span);

    for (size_t i = first; i < count; i++) {
        const Segment *segment = &path->segments[i];

        if (!stack_own_call(evidence, chain_end(&segment->chain)->stack)) {
            add_work(&work, evidence, segment);
        } else if (!link.spins) {
            rest_ns -= segment->time_ns;
            path->segments[path->count++] = *segment;
        }
    }

    double lost_ns = time_lost_to_rivals(evidence, span, &work, rivals);
    double compile_ns =
        work.time_ns[CAUSE_COMPILE] +
        fmin(work.compiler_runnable_ns, fmax(work.time_ns[CAUSE_SCHEDULING] - lost_ns, 0));

    add_segment(path, &longer, work.starved, THREAD_RUNNABLE, span.start_ns, lost_ns);
    add_segment(path, route, link, state_in(wait), span.start_ns,
                rest_ns - lost_ns - compile_ns - work.time_ns[CAUSE_IO]);
    link.cause = CAUSE_COMPILE;
    add_segment(path, route, link, state_in(wait), span.start_ns, compile_ns);
    link.cause = CAUSE_IO;
    add_segment(path, route, link, state_in(wait), span.start_ns, work.time_ns[CAUSE_IO]);
}

static bool is_collector(const CaptureEvidence *evidence, const Sample *sample) {
    return stack_shows(evidence, sample->stack, ACTIVITY_COLLECTING);
}

static bool may_be_held(const CaptureEvidence *evidence, StackId stack) {
    return stack_shows(evidence, stack, ACTIVITY_HELD) ||
           stack_shows(evidence, stack, ACTIVITY_STOPPABLE);
}

static bool is_compiler_thread(const CaptureEvidence *evidence, const Sample *sample) {
    return !stack_own_call(evidence, sample->stack) &&
           compiles(evidence, sample->tid, sample->stack);
}

/* Tells whether the samples that @matches accepts stand for @share of @span. */
static bool is_sampled(const CaptureEvidence *evidence, Span span, double share,
                       bool (*matches)(const CaptureEvidence *, const Sample *)) {
    double time_ns = 0;

    for (size_t i = SORTED_FIND(evidence->samples, evidence->sample_count, span.start_ns);
         i < evidence->sample_count && evidence->samples[i].time_ns < span.end_ns; i++)
        if (evidence->samples[i].counter == COUNTER_CLOCK &&
            matches(evidence, &evidence->samples[i]))
            time_ns += SAMPLE_NS;
    return time_ns >= length_of(span) * share;
}

/* What other threads did in @span can say more than the wait itself. A stall can end before a wait
 * does, and the waker is then unknown. */
static ChainLink link_of_wait(const CaptureEvidence *evidence, const ThreadWait *wait, Span span) {
    ChainLink link = {wait->tid, cause_of_wait(evidence, wait->kind, wait->stack), wait->stack,
                      wait_spins(wait->kind)};

    /* Only its stack tells a wait for the display server from one for any other process. */
    if (wait->kind == WAIT_TRANSFER && !wait->stack)
        link.cause = CAUSE_UNKNOWN;
    else if (wait->kind && may_be_held(evidence, wait->stack) &&
             is_sampled(evidence, span, COLLECTING_SHARE_MIN, is_collector))
        link.cause = CAUSE_GC;
    else if (link.cause == CAUSE_PRESENT && wait->kind == WAIT_FUTEX && !wait->waker &&
             is_sampled(evidence, span, COMPILING_SHARE_MIN, is_compiler_thread))
        link.cause = CAUSE_COMPILE;
    return link;
}

/* A limiter spins in ordinary frames too. Any other loop on the clock is the program's own doing in
 * that frame, like work. */
static bool is_limiter(const CaptureEvidence *evidence, const ThreadWait *wait) {
    size_t middle = SORTED_FIND(evidence->checkups, evidence->checkup_count, wait->start_ns);
    FunctionId function = stack_named_call(evidence, wait->stack)->function;
    size_t spinning = 0, working = 0;

    for (size_t i = middle - MIN(middle, LIMITER_CHECKUPS_AROUND);
         i < MIN(middle + LIMITER_CHECKUPS_AROUND, evidence->checkup_count); i++) {
        ChainLink link = link_of_checkup(evidence, &evidence->checkups[i]);

        if (stack_named_call(evidence, link.stack)->function == function)
            ++*(link.spins && link.cause == CAUSE_SLEEP ? &spinning : &working);
    }
    return spinning >= MAX(LIMITER_CHECKUPS_MIN, working);
}

/* Adds a spin that is not the driver's, and whose waker is unknown. Unless it is a limiter's, all
 * that is certain is that the thread ran, or had no CPU. */
static void add_spin(CriticalPath *path, const Route *route, const ThreadWait *wait, Span span) {
    ChainLink link = {wait->tid, CAUSE_SLEEP, wait->stack, true};

    if (wait->kind == WAIT_YIELD)
        link.cause = CAUSE_SCHEDULING;
    if (wait->kind == WAIT_YIELD || (wait->kind == WAIT_CLOCK && is_limiter(path->evidence, wait)))
        add_segment(path, route, link, state_in(wait), span.start_ns, length_of(span));
    else
        add_samples(path, route, wait->tid, span, true);
}

static void follow(CriticalPath *path, const Route *route, uint32_t tid, Span span);

static void follow_wait(CriticalPath *path, const Route *route, const ThreadWait *wait, Span span) {
    ChainLink link = link_of_wait(path->evidence, wait, span);
    bool in_driver = link.cause == CAUSE_PRESENT || link.cause == CAUSE_COMPILE;
    size_t first = path->count;

    if (wait->waker && wait->kind != WAIT_DISK && link.cause != CAUSE_GC &&
        route->waiters.length + 1 < CHAIN_MAX) {
        Route longer = through(path->evidence, route, wait);

        follow(path, &longer, wait->waker, span);
        if (in_driver)
            fold_into_driver(path, first, route, wait, link, span);
    } else if (link.spins && !in_driver && link.cause != CAUSE_GC) {
        add_spin(path, route, wait, span);
    } else {
        add_segment(path, route, link, state_in(wait), span.start_ns, length_of(span));
    }
}

/* A thread that spins for a worker often takes the worker's own CPU. That is a cost of the work
 * that it waits for, and no shortage of CPUs. */
static void add_runnable(CriticalPath *path, const Route *route, const ThreadWait *wait,
                         Span span) {
    ChainLink link = {wait->tid, CAUSE_SCHEDULING, wait->stack};

    if (route->waiters.length && route->state == THREAD_RUNNING &&
        !count_rivals(path->evidence, span).others)
        link = link_of_look(path->evidence, wait->tid, WAIT_NONE, wait->stack);
    add_segment(path, route, link, THREAD_RUNNABLE, span.start_ns, length_of(span));
}

/* The samples that fall into a spin are left to its wait. */
static void follow(CriticalPath *path, const Route *route, uint32_t tid, Span span) {
    const CaptureEvidence *evidence = path->evidence;
    Span rest = span;

    if (span.end_ns <= span.start_ns)
        return;
    for (size_t i = find_wait(evidence, tid, span.start_ns); i < evidence->wait_count; i++) {
        const ThreadWait *wait = &evidence->waits[i];

        if (wait->tid != tid || wait->start_ns >= span.end_ns || ++path->steps > STEPS_MAX)
            break;
        if (wait_spins(wait->kind)) {
            add_samples(path, route, tid, within(rest, rest.start_ns, wait->start_ns), false);
            rest = within(rest, wait->end_ns, rest.end_ns);
        }
        follow_wait(path, route, wait, within(span, wait->start_ns, wait->woken_ns));
        add_runnable(path, route, wait, within(span, wait->woken_ns, wait->end_ns));
    }
    add_samples(path, route, tid, rest, false);
}

void path_follow(CriticalPath *path, uint32_t tid, Span span) {
    follow(path, &(Route){}, tid, span);
}

void path_add_samples(CriticalPath *path, uint32_t tid, Span span) {
    add_samples(path, &(Route){}, tid, span, false);
}

void path_clear(CriticalPath *path) {
    free(TAKE(path->segments));
    path->count = path->steps = 0;
}
