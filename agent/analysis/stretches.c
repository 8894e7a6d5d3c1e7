/* SPDX-License-Identifier: MIT */
#include "agent/analysis/stretches.h"

#define STRETCH_MS 500
#define STRETCH_FRAMES_MIN 4

/* These are parts of the frame time. */
#define STEADY_DEVIATION 0.15
#define EXACT_DEVIATION 0.005
#define IN_STEP_DEVIATION 0.01

#define DRIFT_FRAMES 8

/* Stutters in a row may be a dip, so only a freeze, or one that stands out from a frame right
 * beside it, is set aside. */
static void set_stutters_aside(double *frame_ms, const SurfaceSummary *surface) {
    const Series *series = surface->series;

    FOREACH_ARRAY (hitch, surface->hitches.items, surface->hitches.count) {
        const Present *frame = &series->presents[hitch->frame];
        double before_ms = hitch->frame ? frame_time_ms(frame - 1) : NAN;
        double after_ms = hitch->frame + 1 < series->count ? frame_time_ms(frame + 1) : NAN;

        if (hitch->duration_ms >= FREEZE_MS ||
            frame_stands_out(hitch->duration_ms, fmin(before_ms, after_ms)))
            frame_ms[hitch->frame] = NAN;
    }
}

/* The times of an older capture are only as fine as the scheduler's tick, but their sums hold. */
static double thread_ms(const Series *series, FrameFigure figure, size_t frame,
                        int64_t counted_us) {
    return series->values[figure] ? fmax(series->values[figure][frame], 0)
                                  : (double)counted_us / 1000;
}

void stretch_add_frames(Stretch *stretch, const Stretches *stretches, size_t first, size_t end) {
    const Series *series = stretches->series;
    const double *gpu_ms = series->values[FRAME_FIGURE_GPU_TIME];

    for (size_t i = first; i < end; i++) {
        const Present *frame = &series->presents[i];

        if (isnan(stretches->frame_ms[i]))
            continue;
        stretch->frames++;
        stretch->time_ms += stretches->frame_ms[i];
        stretch->cpu_ms += thread_ms(series, FRAME_FIGURE_CPU_TIME, i, frame->cpu_us);
        stretch->runnable_ms += thread_ms(series, FRAME_FIGURE_RUNNABLE, i, frame->runnable_us);
        if (gpu_ms && !isnan(gpu_ms[i])) {
            stretch->gpu_frames++;
            stretch->gpu_ms += gpu_ms[i];
        }
    }
}

/* Returns by how much the @count frames up to @last differ in time from the @count before them. */
static double change_ns(const Present *last, ptrdiff_t count) {
    return fabs((double)(last->time_ns - last[-count].time_ns) -
                (double)(last[-count].time_ns - last[-2 * count].time_ns));
}

/* Under a clock, a late frame is made up for by the next, so that runs of several frames differ no
 * more than single frames do. Then half of the frames are counted as drifting. Where each frame
 * simply takes its time, the differences add up, and nearly four in five are. */
static void count_drift(Rhythm *rhythm, const Series *series, size_t frame) {
    if (frame < 2 * DRIFT_FRAMES)
        return;
    rhythm->tried++;
    rhythm->drifting +=
        change_ns(&series->presents[frame], DRIFT_FRAMES) > change_ns(&series->presents[frame], 1);
}

static void measure_rhythm(Stretch *stretch, const Stretches *stretches) {
    const double *frame_ms = stretches->frame_ms;
    const double *displayed_ms = stretches->series->values[FRAME_FIGURE_DISPLAYED];
    double mean_ms = stretch_frame_ms(stretch);
    Rhythm *rhythm = &stretch->rhythm;

    for (size_t i = MAX(stretch->first, 1); i < stretch->end; i++) {
        if (!(fabs(frame_ms[i] - mean_ms) <= mean_ms * STEADY_DEVIATION))
            continue;
        rhythm->steady++;
        rhythm->steady_ms += frame_ms[i];
        count_drift(rhythm, stretches->series, i);
        if (fabs(frame_ms[i] - frame_ms[i - 1]) <= mean_ms * EXACT_DEVIATION) {
            rhythm->exact++;
            rhythm->exact_ms += frame_ms[i];
        }
        rhythm->in_step +=
            displayed_ms && fabs(frame_ms[i] + displayed_ms[i] - displayed_ms[i - 1] - mean_ms) <=
                                mean_ms * IN_STEP_DEVIATION;
    }
}

/* A stretch never reaches across a gap or a pause. */
static int cut(Stretches *stretches) {
    const Series *series = stretches->series;

    for (size_t first = 0, end; first < series->count; first = MAX(end, first + 1)) {
        Stretch stretch = {.first = first}, *added;

        for (end = first; end < series->count && series->presents[end].fate == FRAME_COUNTS &&
                          (stretch.time_ms < STRETCH_MS || stretch.frames < STRETCH_FRAMES_MIN);
             end++)
            stretch_add_frames(&stretch, stretches, end, end + 1);
        if (!(stretch.time_ms > 0))
            continue;
        if (!(added = ARRAY_APPEND(stretches->items, stretches->count)))
            return -ENOMEM;
        stretch.end = end;
        stretch.span = (Span){series->presents[first].start_ns, series->presents[end - 1].time_ns};
        measure_rhythm(&stretch, stretches);
        *added = stretch;
    }
    return 0;
}

ThreadLoad stretch_presenter(const Stretch *stretch, const Stretches *stretches) {
    return (ThreadLoad){stretch->cpu_ms > 0 ? stretches->series->presents[stretch->first].tid : 0,
                        stretch->cpu_ms / stretch->time_ms,
                        stretch->runnable_ms / stretch->time_ms};
}

/* Makes @load the busiest of each stretch whose middle lies in @span, unless one is busier. */
static void offer_load(Stretches *stretches, Span span, ThreadLoad load) {
    size_t next = SORTED_FIND(stretches->items, stretches->count, span.start_ns);

    for (size_t i = next - !!next;
         i < stretches->count && stretch_middle_ns(&stretches->items[i]) <= span.end_ns; i++) {
        Stretch *stretch = &stretches->items[i];

        if (stretch_middle_ns(stretch) > span.start_ns &&
            load.tid != stretch_presenter(stretch, stretches).tid &&
            load_demand(load) > load_demand(stretch->busiest))
            stretch->busiest = load;
    }
}

/* Without readings of the threads there are still the checkups, but those do not tell running from
 * waiting for a CPU. */
static void add_loads(Stretches *stretches) {
    const Readings *readings = &stretches->capture->readings;
    const CaptureEvidence *evidence = &stretches->capture->evidence;
    int64_t last_ns = 0;

    FOREACH_READING_SERIES (running, readings, READING_THREAD_RUNNING) {
        ReadingPoints waits =
            points_of(readings_find_beside(readings, READING_THREAD_RUNNABLE, running));

        FOREACH_ARRAY (point, running->points, running->count) {
            const ReadingPoint *wait =
                SORTED_FIND_EXACTLY(waits.points, waits.count, point->time_ns);

            offer_load(
                stretches, (Span){point->time_ns - NS_PER_S, point->time_ns},
                (ThreadLoad){running->tid, point->value / 100, wait ? wait->value / 100 : 0});
        }
    }
    if (readings_find(readings, READING_THREAD_RUNNING))
        return;
    FOREACH_ARRAY (checkup, evidence->checkups, evidence->checkup_count) {
        double length_ns = fmax((double)(checkup->end_ns - checkup->start_ns), 1);

        offer_load(stretches, (Span){MAX(checkup->start_ns, last_ns), checkup->end_ns},
                   (ThreadLoad){checkup->busiest, (double)checkup->busy_ns / length_ns});
        last_ns = checkup->end_ns;
    }
}

static void add_checkups(Stretch *stretch, const CaptureEvidence *evidence) {
    Findings *findings = &stretch->findings;

    for (size_t i =
             SORTED_FIND(evidence->checkups, evidence->checkup_count, stretch->span.start_ns);
         i < evidence->checkup_count && evidence->checkups[i].end_ns < stretch->span.end_ns; i++) {
        const Checkup *checkup = &evidence->checkups[i];
        ChainLink link = link_of_checkup(evidence, checkup);

        findings->checkups++;
        if (checkup->kind && !link.spins)
            findings->blocked[link.cause == CAUSE_CPU ? CAUSE_LOCK : link.cause]++;
        if (link.stack && (!checkup->kind || link.spins || link.cause == CAUSE_CPU))
            findings->running[link.cause == CAUSE_SCHEDULING ? CAUSE_CPU : link.cause]++;
        findings->for_thread += checkup->kind == WAIT_FUTEX;
        findings->for_compositor += checkup->kind == WAIT_COMPOSITOR;
    }
}

int stretches_cut(Stretches *stretches, const Capture *capture, const SurfaceSummary *surface) {
    *stretches = (Stretches){capture};
    if (!surface)
        return 0;

    stretches->series = surface->series;
    stretches->frame_ms = counted_values(surface->series, FRAME_FIGURE_FRAME_TIME);
    if (!stretches->frame_ms)
        return -ENOMEM;
    set_stutters_aside(stretches->frame_ms, surface);
    if (cut(stretches) < 0)
        return -ENOMEM;
    add_loads(stretches);
    FOREACH_ARRAY (stretch, stretches->items, stretches->count)
        add_checkups(stretch, &capture->evidence);
    return 0;
}

void stretches_clear(Stretches *stretches) {
    free(stretches->frame_ms);
    free(stretches->items);
    *stretches = (Stretches){};
}

void findings_add(Findings *sum, const Findings *more) {
    sum->checkups += more->checkups;
    sum->for_thread += more->for_thread;
    sum->for_compositor += more->for_compositor;
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        sum->blocked[cause] += more->blocked[cause];
        sum->running[cause] += more->running[cause];
    }
}

void rhythm_add(Rhythm *sum, const Rhythm *more) {
    sum->steady += more->steady;
    sum->steady_ms += more->steady_ms;
    sum->exact += more->exact;
    sum->exact_ms += more->exact_ms;
    sum->in_step += more->in_step;
    sum->tried += more->tried;
    sum->drifting += more->drifting;
}

Cause findings_most(const double counts[CAUSE_COUNT], double least) {
    Cause most = CAUSE_UNKNOWN;

    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (cause != CAUSE_CPU && counts[cause] > counts[most])
            most = cause;
    return counts[most] >= least ? most : CAUSE_UNKNOWN;
}

double findings_total(const double counts[CAUSE_COUNT]) {
    double total = 0;

    FOREACH_ARRAY (count, counts, CAUSE_COUNT)
        total += *count;
    return total;
}
