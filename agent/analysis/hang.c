/* SPDX-License-Identifier: MIT */
#include "agent/analysis/hang.h"

#include <math.h>

#include "agent/analysis/stack.h"
#include "daemon/common/sorted.h"

/* A program that exits by itself gets this long after its last frame to save and clean up. */
#define SHUTDOWN_MAX_NS (10 * NS_PER_S)

/* A hang lasts at least as long as a freeze, and as this many usual frames. */
#define HANG_FRAMES 4

/* Once a program has come back from this many long waits in one place, another wait there is normal
 * for it. */
#define REPEATED_WAITS_MIN 3

static int64_t last_present_ns(const Series *series) {
    return series->count ? series->presents[series->count - 1].time_ns : series->folded.last_ns;
}

static int64_t length_without_gaps(const Capture *capture, Span span) {
    int64_t length_ns = 0, from_ns = MAX(span.start_ns, capture->folded_gaps.last_ns);

    FOREACH_ARRAY (gap, capture->gaps, capture->gap_count) {
        length_ns += MAX(MIN(gap->start_ns, span.end_ns) - from_ns, 0);
        from_ns = MAX(from_ns, gap->end_ns);
    }
    return length_ns + MAX(span.end_ns - from_ns, 0);
}

double seconds_after_last_frame(const Capture *capture, int64_t end_ns) {
    int64_t last_ns = 0;

    FOREACH_ARRAY (series, capture->series, capture->series_count)
        last_ns = MAX(last_ns, last_present_ns(series));
    return last_ns ? (double)length_without_gaps(capture, (Span){last_ns, end_ns}) / NS_PER_S : NAN;
}

/* Returns 0 for a window whose first frame is folded or lies before the part, so that it ends no
 * blank time. */
static int64_t first_present_ns(const Series *series) {
    return series->count && !series->skipped ? series->presents->time_ns : 0;
}

double seconds_between_windows(const Capture *capture) {
    _cleanup_(freep) Span *lives = calloc(capture->series_count + 1, sizeof(*lives));
    int64_t drawn_until_ns = 0, longest_ns = 0;
    size_t count = 0;

    if (!lives)
        return NAN;
    FOREACH_ARRAY (series, capture->series, capture->series_count)
        if (!series->domain && last_present_ns(series))
            lives[count++] = (Span){first_present_ns(series), last_present_ns(series)};
    SORTED_SORT(lives, count);

    FOREACH_ARRAY (life, lives, count) {
        if (drawn_until_ns && life->start_ns > drawn_until_ns)
            longest_ns = MAX(longest_ns,
                             length_without_gaps(capture, (Span){drawn_until_ns, life->start_ns}));
        drawn_until_ns = MAX(drawn_until_ns, life->end_ns);
    }
    return count ? (double)longest_ns / NS_PER_S : NAN;
}

/* Domains are left out, because a domain covers one phase of the work, after which a program may do
 * something else. */
static const SurfaceSummary *find_last_window(const SurfaceSummary *surfaces, size_t count) {
    const SurfaceSummary *last = NULL;

    FOREACH_ARRAY (surface, surfaces, count)
        if (!surface->series->domain && surface->series->count &&
            (!last || last_present_ns(surface->series) > last_present_ns(last->series)))
            last = surface;
    return last;
}

/* Desktop programs draw only when there is something new to show. */
static bool draws_on_demand(const Capture *capture, const SurfaceSummary *surface,
                            const Hitch *hang) {
    StackId stack = hitch_culprit(hang)->stack;
    size_t waits = 0;

    FOREACH_ARRAY (hitch, surface->hitches.items, surface->hitches.count)
        waits += hitch->duration_ms >= FREEZE_MS && hitch_culprit(hitch)->stack == stack;
    return capture->head.info.counted_before || waits >= REPEATED_WAITS_MIN;
}

/* An event loop that gfxmon does not know by name still waits in poll() or a similar call. */
static bool awaits_events(const CaptureEvidence *evidence, const Hitch *hang) {
    const ChainLink *link = hitch_culprit(hang);

    FOREACH_ARRAY (wait, evidence->waits, evidence->wait_count)
        if (wait->start_ns >= hang->span.start_ns && wait->tid == link->tid &&
            wait->stack == link->stack && wait->kind == WAIT_POLL)
            return !stack_in_graphics(evidence, wait->stack);
    return false;
}

static bool looks_stuck(const Capture *capture, const SurfaceSummary *surface, const Hitch *hang) {
    const ProgramExit *exit = &capture->head.exit;
    Cause cause = hitch_culprit(hang)->cause;

    if (exit_is_crash(exit) || cause == CAUSE_CPU)
        return true;
    if (!cause && !hang->blame.seen_ms && !exit->signal)
        return false;
    return !draws_on_demand(capture, surface, hang) && !awaits_events(&capture->evidence, hang);
}

/* A capture of version 0.1.0 says that its program ended, but not how. */
static bool has_exited_by_itself(const CaptureHead *head) {
    return (head->exit.time_ns || reason_from_name(head->end_code) == REASON_PROGRAM_ENDED) &&
           !head->exit.signal;
}

int hang_find(Hitch *hang, const Capture *capture, const SurfaceSummary *surfaces, size_t count,
              int64_t end_ns) {
    const SurfaceSummary *surface = find_last_window(surfaces, count);

    if (!surface || !surface->stats.timed)
        return 0;

    const Series *series = surface->series;
    const Present *last = &series->presents[series->count - 1];
    Present missing = {end_ns, last->time_ns, last->tid};
    int64_t length_ns = length_without_gaps(capture, frame_span(&missing));
    bool closed_windows = capture->head.closed_ns >= last->time_ns &&
                          capture->head.closed_ns - last->time_ns < SHUTDOWN_MAX_NS;
    Place place = sightings_find_place(&capture->sightings, &missing);
    Usual usual = {surface->stats.p50_ms * NS_PER_MS, .has_checkups = true};

    if (length_ns < (has_exited_by_itself(&capture->head) ? SHUTDOWN_MAX_NS : FREEZE_NS) ||
        closed_windows || (double)length_ns < HANG_FRAMES * usual.frame_ns ||
        place == PLACE_INPUT || place == PLACE_COMPOSITOR)
        return 0;

    *hang = (Hitch){frame_span(&missing),         series, series->count, 1, FRAME_COUNTS,
                    (double)length_ns / NS_PER_MS};
    hang->lost_ms = hang->duration_ms - surface->stats.p50_ms;
    if (blame_find(&hang->blame, capture, &missing, usual) < 0)
        return -ENOMEM;
    return looks_stuck(capture, surface, hang);
}
