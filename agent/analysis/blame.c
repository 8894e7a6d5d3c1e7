/* SPDX-License-Identifier: MIT */
#include "agent/analysis/blame.h"

#include <math.h>
#include <string.h>

#include "agent/analysis/stack.h"
#include "agent/analysis/vote.h"
#include "daemon/common/clock.h"

/* To get the blame, a cause must pass three tests. It takes SHARE_MIN of the observed time. It
 * takes longer than in a usual frame, by MARGIN_PART plus MARGIN_NS. And it covers COVER_MIN of the
 * lost time, or at least COVER_ENOUGH_NS. */
#define SHARE_MIN 0.4
#define MARGIN_NS 2.5e6
#define MARGIN_PART 0.1
#define COVER_MIN 0.3
#define COVER_ENOUGH_NS 15e6

/* A function is named if, with its callees, it accounts for this share of the cause's extra
 * time. */
#define FUNCTION_SHARE_MIN 0.6

/* Less time than this has too few samples to show that it is spread over several functions. */
#define SPREAD_MIN_NS 8e6

/* Without stacks, the thread's own CPU and run-queue times must explain this share of the delay. */
#define COUNTED_SHARE_MIN 0.7

/* The usual frame is estimated from up to this many checkups on each side of the late one, and
 * needs CHECKUPS_MIN in all. */
#define CHECKUPS_AROUND 16
#define CHECKUPS_MIN 4

/* This is a slice of a critical path's segments, with their total time. */
typedef struct Segments {
    Segment *items;
    size_t count;
    double time_ns;
} Segments;

static int compare_segments(const void *left, const void *right) {
    const Segment *a = left, *b = right;
    const ChainLink *x = chain_end(&a->chain), *y = chain_end(&b->chain);

    return COMPARE(x->cause, y->cause) ?: COMPARE(a->function, b->function) ?: COMPARE(a->chain.length, b->chain.length) ?: COMPARE(x->stack, y->stack);
}

static bool same_cause(const Segment *a, const Segment *b) {
    return chain_end(&a->chain)->cause == chain_end(&b->chain)->cause;
}

static bool same_function(const Segment *a, const Segment *b) {
    return a->function == b->function;
}

static bool same_stack(const Segment *a, const Segment *b) {
    return compare_segments(a, b) == 0;
}

/* Returns the run of alike segments that has the most time. The segments must be sorted. */
static Segments heaviest(Segments segments, bool (*alike)(const Segment *, const Segment *)) {
    Segments run = {segments.items}, most = run;

    FOREACH_ARRAY (segment, segments.items, segments.count) {
        if (!alike(run.items, segment))
            run = (Segments){segment};
        run.count++;
        if ((run.time_ns += segment->time_ns) > most.time_ns)
            most = run;
    }
    return most;
}

static Segments sorted(Segment *items, size_t count) {
    Segments segments = {items, count};

    if (count)
        qsort(items, count, sizeof(Segment), compare_segments);
    FOREACH_ARRAY (segment, items, count)
        segments.time_ns += segment->time_ns;
    return segments;
}

static const Segment *typical(Segments of_one_cause) {
    return heaviest(heaviest(of_one_cause, same_function), same_stack).items;
}

static int compare_starts(const void *a, const void *b) {
    return COMPARE(((const Segment *)a)->start_ns, ((const Segment *)b)->start_ns);
}

/* Returns the earliest of @segments, as many as it takes to cover @time_ns. */
static Segments earliest(Segments segments, double time_ns) {
    size_t count = 0;

    qsort(segments.items, segments.count, sizeof(Segment), compare_starts);
    while (count < segments.count && time_ns > 0)
        time_ns -= segments.items[count++].time_ns;

    /* The last segment is dropped if most of it lies beyond that time. */
    return sorted(segments.items,
                  count - (count > 1 && -time_ns > segments.items[count - 1].time_ns / 2));
}

static double time_within(const CaptureEvidence *evidence, Segments segments, FunctionId function) {
    double time_ns = 0;

    FOREACH_ARRAY (segment, segments.items, segments.count)
        FOREACH_CALL (call, evidence, chain_end(&segment->chain)->stack)
            if (call->function == function) {
                time_ns += segment->time_ns;
                break;
            }
    return time_ns;
}

/* Moves the stack of @link outwards to the innermost caller that accounts for @least_ns of
 * @segments, or clears it if none does. Returns that caller's time. */
static double find_function(const CaptureEvidence *evidence, Segments segments, double least_ns,
                            ChainLink *link) {
    while (link->stack) {
        const StackCall *call = stack_named_call(evidence, link->stack);
        double time_ns = time_within(evidence, segments, call->function);

        if (time_ns >= least_ns)
            return time_ns;
        link->stack = segments.time_ns >= SPREAD_MIN_NS && stack_own_call(evidence, call->caller)
                          ? call->caller
                          : 0;
    }
    return segments.time_ns;
}

/* Returns an upper bound on the time that a usual frame spends on the same thing as @segment. A
 * stall can end before its evidence begins. The evidence then shows the frame's ordinary work,
 * which must not get the blame. */
static double usual_part_ns(const CaptureEvidence *evidence, const Segment *segment,
                            int64_t time_ns, Usual usual) {
    size_t middle = SORTED_FIND(evidence->checkups, evidence->checkup_count, time_ns);
    size_t first = middle - MIN(middle, CHECKUPS_AROUND);
    size_t count = MIN(middle + CHECKUPS_AROUND, evidence->checkup_count) - first;
    Cause cause = chain_end(&segment->chain)->cause;
    bool is_presenter = segment->chain.length == 1;
    double busy = 0, found = 1; /* starts at 1 to allow for sampling error */

    if (cause == CAUSE_COMPILE || cause == CAUSE_IO || cause == CAUSE_GC)
        return 0;
    if (cause == CAUSE_SCHEDULING)
        return usual.runnable_ns;
    if (cause == CAUSE_CPU && is_presenter)
        return usual.cpu_ns;
    if (!usual.has_checkups || count < CHECKUPS_MIN || (cause != CAUSE_CPU && !is_presenter))
        return usual.frame_ns;

    for (size_t i = first; i < first + count; i++) {
        const Checkup *checkup = &evidence->checkups[i];

        busy += (double)checkup->busy_ns / fmax((double)(checkup->end_ns - checkup->start_ns), 1);
        found += stack_named_call(evidence, checkup->stack)->function == segment->function;
    }
    return usual.frame_ns * fmin((cause == CAUSE_CPU ? busy : 2 * found) / (double)count, 1);
}

/* Follows each stall within @frame, and returns how much of the frame the stalls cover. */
static double follow_stalls(CriticalPath *path, uint32_t tid, Span frame) {
    const CaptureEvidence *evidence = path->evidence;
    double seen_ns = 0;

    for (size_t i = SORTED_FIND(evidence->stalls, evidence->stall_count, frame.start_ns);
         i < evidence->stall_count && evidence->stalls[i].start_ns < frame.end_ns; i++) {
        Span span = {evidence->stalls[i].start_ns, MIN(evidence->stalls[i].end_ns, frame.end_ns)};

        path_follow(path, tid, span);
        seen_ns += (double)(span.end_ns - span.start_ns);
    }
    return seen_ns;
}

/* Returns the program that ran in the thread's place more often than all others together, or
 * NULL. */
static const char *find_rival(const CaptureEvidence *evidence, Span frame) {
    size_t first = SORTED_FIND(evidence->rivals, evidence->rival_count, frame.start_ns);
    size_t end = SORTED_FIND(evidence->rivals, evidence->rival_count, frame.end_ns);
    const Rival *rivals = evidence->rivals;
    Vote vote = {first};

    while (vote_goes_on(&vote))
        for (size_t i = first; i < end; i++)
            if (vote_cast(&vote, strcmp(rivals[i].name, rivals[vote.leader].name) == 0))
                vote.leader = i;
    return vote_is_won(&vote) ? rivals[vote.leader].name : NULL;
}

static double with_margin(double usual_ns) {
    return usual_ns * (1 + MARGIN_PART) + MARGIN_NS;
}

/* Blames from the CPU and run-queue times that each frame has for its thread. Those tell running
 * from waiting, but do not say in which function. */
static void blame_by_counts(Blame *blame, CriticalPath *path, const Present *present, Usual usual,
                            double lost_ns) {
    path_clear(path);
    path_add_samples(path, present->tid, frame_span(present));

    /* An ITT frame that is submitted whole has no thread times. In a profile its samples stand in
     * for them. */
    Segments all = sorted(path->segments, path->count), segments = heaviest(all, same_cause);
    double cpu_ns =
        (usual.has_times ? present->cpu_us * (double)NS_PER_US : all.time_ns) - usual.cpu_ns;
    double runnable_ns = present->runnable_us * (double)NS_PER_US - usual.runnable_ns;
    double share = fmax(cpu_ns, runnable_ns) / lost_ns;
    ChainLink *link = &blame->chain.links[0];

    if (share < COUNTED_SHARE_MIN)
        return;
    if (runnable_ns > cpu_ns) {
        link->cause = CAUSE_SCHEDULING;
    } else if (segments.time_ns > usual.cpu_ns + lost_ns * FUNCTION_SHARE_MIN) {
        *link = typical(segments)->chain.links[0];
        find_function(path->evidence, segments,
                      fmax(lost_ns * FUNCTION_SHARE_MIN, with_margin(usual.cpu_ns)), link);
    } else {
        blame->doubt = DOUBT_RUNNING;
    }

    if (link->cause)
        *blame = (Blame){blame->chain, fmin(share, 1), (lost_ns + usual.frame_ns) / NS_PER_MS,
                         .doubt = link->stack ? DOUBT_NONE : DOUBT_UNSEEN};
}

/* Blames from the evidence of the stalls. The frame's ordinary work either came before the evidence
 * began or is its last part. So the usual amount is taken off the end, and the function is looked
 * for in the rest. */
static bool blame_by_stalls(Blame *blame, CriticalPath *path, const Present *present, Usual usual,
                            double lost_ns) {
    const CaptureEvidence *evidence = path->evidence;
    double seen_ns = follow_stalls(path, present->tid, frame_span(present));
    double enough_ns = fmin(lost_ns * COVER_MIN, COVER_ENOUGH_NS);
    Segments all = sorted(path->segments, path->count), segments = heaviest(all, same_cause);

    blame->seen_ms = seen_ns / NS_PER_MS;
    if (seen_ns < SEEN_MIN_NS)
        return false;
    seen_ns = fmax(seen_ns, all.time_ns);
    if (segments.time_ns < seen_ns * SHARE_MIN && all.time_ns > 2 * enough_ns)
        blame->doubt = DOUBT_MIXED;
    if (!segments.count || segments.time_ns < fmax(seen_ns * SHARE_MIN, enough_ns))
        return false;

    double usual_ns = usual_part_ns(evidence, typical(segments), present->time_ns, usual);
    if (segments.time_ns <= with_margin(usual_ns))
        return false;

    blame->chain = typical(earliest(segments, segments.time_ns - usual_ns))->chain;

    ChainLink *end = &blame->chain.links[blame->chain.length - 1];
    Doubt doubt = end->stack && segments.time_ns >= SPREAD_MIN_NS ? DOUBT_MIXED : DOUBT_UNSEEN;
    double time_ns =
        find_function(evidence, segments, (segments.time_ns - usual_ns) * FUNCTION_SHARE_MIN, end);
    blame->share = time_ns / (seen_ns - fmin(usual_ns, segments.time_ns - time_ns));
    blame->doubt = end->stack ? DOUBT_NONE : doubt;
    return true;
}

int blame_find(Blame *blame, const CaptureEvidence *evidence, const Present *present, Usual usual) {
    _cleanup_(path_clear) CriticalPath path = {evidence};
    Span frame = frame_span(present);
    double lost_ns = (double)(frame.end_ns - frame.start_ns) - usual.frame_ns;

    *blame = (Blame){{{{present->tid}}, 1}, NAN, .doubt = DOUBT_UNSEEN};
    if (!blame_by_stalls(blame, &path, present, usual, lost_ns))
        blame_by_counts(blame, &path, present, usual, lost_ns);
    blame->function = stack_named_call(evidence, chain_end(&blame->chain)->stack)->function;
    if (blame->chain.links[0].cause == CAUSE_SCHEDULING)
        blame->rival = find_rival(evidence, frame);
    return path.out_of_memory ? -ENOMEM : 0;
}
