/* SPDX-License-Identifier: MIT */
#include "agent/analysis/blame.h"

#include <math.h>
#include <string.h>

#include "agent/analysis/stack.h"
#include "daemon/common/clock.h"

/* A cause takes so much of the time that was seen; so much more than in a usual frame; and so much
 * of the time that was lost, or the last figure. */
#define SHARE_MIN 0.4
#define MARGIN_NS 1.5e6
#define COVER_MIN 0.3
#define COVER_ENOUGH_NS 20e6

/* Without stacks, a thread's own count of its time must explain this much. */
#define COUNTED_SHARE_MIN 0.7

/* The checkups on each side that tell of the usual frame, and the fewest in all. */
#define CHECKUPS_AROUND 16
#define CHECKUPS_MIN 4

typedef struct Finding {
    const Piece *piece; /* a typical one, or NULL */
    double cause_ns, function_ns, all_ns;
} Finding;

static int compare_pieces(const void *left, const void *right) {
    const Piece *a = left, *b = right;
    const Deed *x = chain_end(&a->chain), *y = chain_end(&b->chain);

    return COMPARE(x->cause, y->cause) ?: COMPARE(a->function, b->function) ?: COMPARE(a->chain.length, b->chain.length) ?: COMPARE(x->stack, y->stack);
}

static bool same_cause(const Piece *a, const Piece *b) {
    return chain_end(&a->chain)->cause == chain_end(&b->chain)->cause;
}

static bool same_function(const Piece *a, const Piece *b) {
    return a->function == b->function;
}

static bool same_stack(const Piece *a, const Piece *b) {
    return compare_pieces(a, b) == 0;
}

/* Narrows @pieces to the run of alike ones with the most time, and gives that time. */
static double keep_heaviest(const Piece **pieces, size_t *count,
                            bool (*alike)(const Piece *, const Piece *)) {
    const Piece *run = *pieces, *end = run + *count;
    double most_ns = 0, run_ns = 0;

    for (const Piece *piece = run; piece < end; piece++) {
        if (!alike(run, piece)) {
            run = piece;
            run_ns = 0;
        }
        if ((run_ns += piece->time_ns) > most_ns) {
            most_ns = run_ns;
            *pieces = run;
            *count = piece + 1 - run;
        }
    }
    return most_ns;
}

static Finding weigh(Trail *trail) {
    Finding finding = {trail->pieces};
    size_t count = trail->count;

    if (!count)
        return (Finding){};
    qsort(trail->pieces, count, sizeof(Piece), compare_pieces);
    FOREACH_ARRAY (piece, trail->pieces, count)
        finding.all_ns += piece->time_ns;
    finding.cause_ns = keep_heaviest(&finding.piece, &count, same_cause);
    finding.function_ns = keep_heaviest(&finding.piece, &count, same_function);
    keep_heaviest(&finding.piece, &count, same_stack);
    return finding;
}

/* The most that a usual frame can be spending on the same. A stall that ends before its evidence
 * begins is followed by the frame's ordinary work, which must not get the blame. */
static double usual_part_ns(const CaptureEvidence *evidence, const Piece *piece, int64_t time_ns,
                            Usual usual) {
    size_t middle = SORTED_FIND(evidence->checkups, evidence->checkup_count, time_ns);
    size_t first = middle - MIN(middle, CHECKUPS_AROUND);
    size_t count = MIN(middle + CHECKUPS_AROUND, evidence->checkup_count) - first;
    Cause cause = chain_end(&piece->chain)->cause;
    bool is_presenter = piece->chain.length == 1;
    double busy = 0, found = 1; /* one more than was seen, for the luck of the draw */

    for (size_t i = first; i < first + count; i++) {
        const Checkup *checkup = &evidence->checkups[i];

        busy += (double)checkup->busy_ns / fmax((double)(checkup->end_ns - checkup->start_ns), 1);
        found += stack_named_call(evidence, checkup->stack)->function == piece->function;
    }

    if (cause == CAUSE_COMPILE || cause == CAUSE_IO)
        return 0;
    if (cause == CAUSE_SCHEDULING)
        return usual.runnable_ns;
    if (cause == CAUSE_CPU && is_presenter)
        return usual.cpu_ns;
    if (count < CHECKUPS_MIN || (cause != CAUSE_CPU && !is_presenter))
        return usual.frame_ns;
    return usual.frame_ns * fmin((cause == CAUSE_CPU ? busy : 2 * found) / (double)count, 1);
}

/* Gives how much of @frame the stalls cover. */
static double follow_stalls(Trail *trail, uint32_t tid, Span frame) {
    const CaptureEvidence *evidence = trail->evidence;
    double seen_ns = 0;

    for (size_t i = SORTED_FIND(evidence->stalls, evidence->stall_count, frame.start_ns);
         i < evidence->stall_count && evidence->stalls[i].start_ns < frame.end_ns; i++) {
        Span span = {evidence->stalls[i].start_ns, MIN(evidence->stalls[i].end_ns, frame.end_ns)};

        trail_follow(trail, tid, span);
        seen_ns += (double)(span.end_ns - span.start_ns);
    }
    return seen_ns;
}

/* The one that was seen more often than all others together, if there is such a one. */
static const char *find_rival(const CaptureEvidence *evidence, Span frame) {
    size_t first = SORTED_FIND(evidence->rivals, evidence->rival_count, frame.start_ns);
    size_t end = SORTED_FIND(evidence->rivals, evidence->rival_count, frame.end_ns);
    size_t lead = 0, seen = 0;
    const char *name = NULL;

    for (size_t i = first; i < end; i++) {
        name = lead ? name : evidence->rivals[i].name;
        lead += strcmp(name, evidence->rivals[i].name) == 0 ? 1 : -1;
    }
    for (size_t i = first; i < end; i++)
        seen += strcmp(name, evidence->rivals[i].name) == 0;
    return 2 * seen > end - first ? name : NULL;
}

/* Each frame has its thread's times. They tell running from waiting, but not where. */
static void blame_by_counts(Blame *blame, Trail *trail, const Present *present, Usual usual,
                            double lost_ns) {
    double cpu_ns = present->cpu_us * (double)NS_PER_US - usual.cpu_ns;
    double runnable_ns = present->runnable_us * (double)NS_PER_US - usual.runnable_ns;
    double share = fmax(cpu_ns, runnable_ns) / lost_ns;
    Deed *deed = &blame->chain.deeds[0];

    if (share < COUNTED_SHARE_MIN)
        return;
    trail_clear(trail);
    trail_add_samples(trail, present->tid, (Span){present[-1].time_ns, present->time_ns});

    Finding finding = weigh(trail);
    if (runnable_ns > cpu_ns)
        deed->cause = CAUSE_SCHEDULING;
    else if (finding.piece && finding.function_ns > usual.cpu_ns + lost_ns / 2)
        *deed = finding.piece->chain.deeds[0];
    else if (!finding.piece || finding.piece->chain.deeds[0].cause == CAUSE_CPU)
        deed->cause = CAUSE_CPU;

    if (deed->cause) {
        blame->share = fmin(share, 1);
        blame->seen_ms = (lost_ns + usual.frame_ns) / NS_PER_MS;
        blame->doubt = deed->stack ? DOUBT_NONE : DOUBT_UNSEEN;
    }
}

int blame_find(Blame *blame, const CaptureEvidence *evidence, const Present *present, Usual usual) {
    _cleanup_(trail_clear) Trail trail = {evidence};
    Span frame = {present[-1].time_ns, present->time_ns};
    double lost_ns = (double)(frame.end_ns - frame.start_ns) - usual.frame_ns;
    double seen_ns = follow_stalls(&trail, present->tid, frame);
    double enough_ns = fmin(lost_ns * COVER_MIN, COVER_ENOUGH_NS);
    Finding finding = weigh(&trail);
    double share = finding.cause_ns / fmax(fmax(seen_ns, finding.all_ns), 1);

    *blame =
        (Blame){{{{present->tid}}, 1},
                NAN,
                seen_ns / NS_PER_MS,
                finding.all_ns > 2 * enough_ns && share < SHARE_MIN ? DOUBT_MIXED : DOUBT_UNSEEN};
    if (finding.piece && share >= SHARE_MIN && finding.cause_ns >= enough_ns &&
        finding.cause_ns > usual_part_ns(evidence, finding.piece, frame.end_ns, usual) + MARGIN_NS)
        *blame = (Blame){finding.piece->chain, share, blame->seen_ms};
    else
        blame_by_counts(blame, &trail, present, usual, lost_ns);

    if (blame->chain.deeds[0].cause == CAUSE_SCHEDULING)
        blame->rival = find_rival(evidence, frame);
    return trail.out_of_memory ? -ENOMEM : 0;
}
