/* SPDX-License-Identifier: MIT */
#include "agent/analysis/rate-limits.h"

#include <string.h>

#include "agent/analysis/picks.h"
#include "agent/analysis/screens.h"

/* These are parts of a stretch's time. */
#define BUSY_MIN 0.85
#define STARVED_MIN 0.33
#define SLACK_MIN 0.2   /* a thread that sleeps or spins this much has time to spare */
#define AWAITED_MIN 0.5 /* with no thread this busy, a thread that spins waits for the clock */

/* These are parts of its frames. */
#define STEADY_MIN 0.7
#define LEVEL_STEADY_MIN 0.4
#define EXACT_MIN 0.6
#define DRIFTING_MAX 0.64

/* The rhythm is judged over this many stretches on each side, as far as they have the same
 * period. */
#define RHYTHM_NEIGHBOURS 8
#define SAME_PERIOD_DEVIATION 0.015
#define DRIFT_TRIALS_MIN 40

/* Vsync shows each frame for up to this many refreshes. */
#define REFRESHES_MAX 4

#define HELD_DEVIATION 0.025      /* a part of the frame time */
#define WHOLE_RATE_DEVIATION 0.05 /* in frames a second */

/* Checkups are seconds apart, so stretches share their findings with those whose frame time is in
 * the same band. Each band is this much slower than the one before, from a frame of 1 ms on. */
#define BAND_RATIO 1.3
#define BANDS 28
#define BAND_CHECKUPS_MIN 6

/* If a process uses less of a core than this, its pace is not set by threads that work in turn. */
#define MOSTLY_IDLE_PERCENT 70

/* Stretches with a busy presenting thread are pooled apart from the others. */
typedef struct Pools {
    Findings bands[BANDS], all;
} Pools;

typedef struct Judge {
    const Stretches *stretches;
    double cpu_percent;
    Screens screens;
    Pools pools[2];
} Judge;

/* The facts of one stretch. */
typedef struct Facts {
    Picks picks; /* only the stretch itself */
    Rhythm rhythm;
    double period_ms;
    bool is_steady, is_exact, keeps_time;
    bool is_level; /* its frames may be less steady, but most stretches around it have their mean */
    ThreadLoad presenter, thread;
    Cause wait; /* where the presenting thread usually waits, if anywhere */
    bool spins, mostly_reads, awaits_compositor;
} Facts;

static Pools *pools_of(Judge *judge, const Stretch *stretch) {
    return &judge->pools[load_demand(stretch_presenter(stretch, judge->stretches)) >= BUSY_MIN];
}

static Findings *band_of(Judge *judge, const Stretch *stretch) {
    double band = log(stretch_frame_ms(stretch)) / log(BAND_RATIO);

    return &pools_of(judge, stretch)->bands[(size_t)fmin(fmax(band, 0), BANDS - 1)];
}

static double period_of(const Rhythm *rhythm) {
    return rhythm->steady > 0 ? rhythm->steady_ms / rhythm->steady : NAN;
}

static bool is_same_period(double a_ms, double b_ms) {
    return fabs(a_ms - b_ms) <= b_ms * SAME_PERIOD_DEVIATION;
}

static bool keeps_rate(const Stretch *stretch, double period_ms) {
    return fabs(stretch_frame_ms(stretch) - period_ms) <= period_ms * HELD_DEVIATION;
}

static void find_rhythm(Facts *facts, const Stretches *stretches, size_t index) {
    const Stretch *stretch = &stretches->items[index];
    const Rhythm *rhythm = &facts->rhythm;
    size_t end = MIN(index + RHYTHM_NEIGHBOURS + 1, stretches->count);
    size_t first = index - MIN(index, RHYTHM_NEIGHBOURS), alike = 0, level = 0;
    double frames = 0;

    FOREACH_ARRAY (other, &stretches->items[first], end - first)
        if (is_same_period(period_of(&other->rhythm), period_of(&stretch->rhythm))) {
            rhythm_add(&facts->rhythm, &other->rhythm);
            frames += other->frames;
            alike++;
        }
    FOREACH_ARRAY (other, &stretches->items[first], end - first)
        level += keeps_rate(other, stretch_frame_ms(stretch));
    facts->is_level = 2 * level > end - first && level > 2 &&
                      stretch->rhythm.steady >= stretch->frames * LEVEL_STEADY_MIN;
    facts->period_ms = period_of(rhythm);
    facts->is_steady = alike > 1 && rhythm->steady >= frames * STEADY_MIN;
    facts->is_exact = facts->is_steady && rhythm->exact >= rhythm->steady * EXACT_MIN;
    facts->keeps_time = facts->is_steady && rhythm->tried >= DRIFT_TRIALS_MIN &&
                        rhythm->drifting <= rhythm->tried * DRIFTING_MAX;
}

/* A wait must be found often enough to account for a fair part of the blocked time. The presenting
 * thread depends on another one only if it waits for threads, or is not seen to wait at all. */
static void find_wait(Facts *facts, Judge *judge, const Stretch *stretch) {
    const Findings *band = band_of(judge, stretch);
    const Findings *found =
        band->checkups >= BAND_CHECKUPS_MIN ? band : &pools_of(judge, stretch)->all;
    double least = facts->presenter.tid
                       ? fmax(found->checkups * (1 - load_demand(facts->presenter)) / 3, 1)
                       : fmax(floor(found->checkups / 4), 2);
    Cause block = findings_most(found->blocked, least);
    Cause spin = findings_most(found->running, fmax(found->checkups * SLACK_MIN, 3));

    facts->spins = (spin == CAUSE_PRESENT || spin == CAUSE_SLEEP || spin == CAUSE_LOCK) &&
                   found->running[spin] > found->blocked[block];
    if (spin == CAUSE_LOCK && load_demand(stretch->busiest) < AWAITED_MIN)
        spin = CAUSE_SLEEP;
    facts->wait = facts->spins ? spin : block;
    if (facts->wait == CAUSE_PRESENT && (facts->is_steady || facts->is_level) &&
        found->blocked[CAUSE_SLEEP] >= fmax(found->checkups * SLACK_MIN, 3))
        facts->wait = CAUSE_SLEEP;
    facts->awaits_compositor = found->for_compositor * 2 > findings_total(found->blocked);
    facts->mostly_reads = found->blocked[CAUSE_IO] * 2 > found->checkups;

    bool depends =
        !facts->wait || facts->wait == CAUSE_LOCK ||
        (facts->wait != CAUSE_SLEEP && found->for_thread * 2 > findings_total(found->blocked)) ||
        thread_rasterises(judge->stretches->capture, stretch->busiest.tid) || !facts->presenter.tid;
    double own = facts->spins ? facts->presenter.runnable : load_demand(facts->presenter);

    facts->thread = depends && own < BUSY_MIN && load_demand(stretch->busiest) > own
                        ? stretch->busiest
                        : facts->presenter;
}

static bool matches_a_screen(const Screens *screens, double period_ms) {
    FOREACH_ARRAY (screen, screens->list, screens->count)
        for (int refreshes = 1; refreshes <= (screen->is_variable ? 1 : REFRESHES_MAX); refreshes++)
            if (is_same_period(period_ms, refreshes * screen->period_ms) ||
                is_same_period(period_ms, refreshes * screen->shortest_ms) ||
                is_same_period(period_ms, refreshes * screen->longest_ms))
                return true;
    return false;
}

/* The load of the whole device would include other programs. */
static bool gpu_is_busy(const Facts *facts, const Capture *capture) {
    const Stretch *stretch = facts->picks.items[0];

    if (stretch->gpu_frames * 2 > stretch->frames)
        return stretch->gpu_ms / stretch->gpu_frames >= stretch_frame_ms(stretch) * BUSY_MIN;
    return picks_gpu_reading(&facts->picks, capture, FIGURE_LOAD) >= 100 * BUSY_MIN;
}

/* SDL turns vsync off in the driver, and waits for the compositor itself. Where nothing of the
 * display was measured, only the rhythm is left to go by. */
static bool is_vsync(const Facts *facts, const Judge *judge) {
    const Stretches *stretches = judge->stretches;

    if (facts->wait != CAUSE_PRESENT || !facts->is_steady ||
        (strcmp(stretches->series->mode, "immediate") == 0 && !facts->awaits_compositor))
        return false;
    if (judge->screens.count)
        return matches_a_screen(&judge->screens, facts->period_ms);
    if (facts->awaits_compositor || facts->rhythm.in_step >= facts->rhythm.steady * STEADY_MIN)
        return true;
    return (facts->is_exact || facts->keeps_time) && !gpu_is_busy(facts, stretches->capture);
}

/* A limiter that spins without a telling stack still gives itself away: no work takes so exactly
 * the time of a whole number of frames a second, and none makes up for a late frame. */
static bool is_clocked(const Facts *facts) {
    if (!facts->presenter.tid || !facts->is_exact || !facts->keeps_time)
        return false;

    double fps = 1000 * facts->rhythm.exact / facts->rhythm.exact_ms;
    return fabs(fps - rint(fps)) <= WHOLE_RATE_DEVIATION;
}

static bool is_cap(const Facts *facts, const Judge *judge) {
    if (!(facts->is_steady || facts->is_level) || facts->wait == CAUSE_PRESENT)
        return false;
    if (load_demand(facts->thread) >= BUSY_MIN)
        return is_clocked(facts) ||
               (facts->wait == CAUSE_SLEEP && (facts->spins || facts->keeps_time));
    return facts->wait == CAUSE_SLEEP ||
           (facts->wait == CAUSE_LOCK && judge->cpu_percent < MOSTLY_IDLE_PERCENT &&
            facts->thread.runnable < STARVED_MIN);
}

/* Threads that only queue behind their own program's have too much work, and no rival. */
static bool is_starved(const Facts *facts, const Capture *capture) {
    double waited = 100 * facts->thread.runnable;
    double others = picks_reading(&facts->picks, capture, READING_OTHERS_CPU);
    double siblings =
        picks_reading(&facts->picks, capture, READING_PROGRAM_CPU) - 100 * facts->thread.running;

    return facts->thread.runnable >= STARVED_MIN && !(others < waited && siblings >= waited);
}

static Limit decide(const Facts *facts, const Judge *judge) {
    const Capture *capture = judge->stretches->capture;
    bool is_busy =
        load_demand(facts->thread) >= BUSY_MIN &&
        (!facts->spins || (facts->wait == CAUSE_LOCK && facts->thread.tid != facts->presenter.tid));

    /* Reading from the page cache keeps a thread busy, but still counts as reading. */
    if (facts->mostly_reads || (facts->wait == CAUSE_IO && !is_busy))
        return LIMIT_IO;
    if (is_vsync(facts, judge))
        return LIMIT_VSYNC;
    if (is_cap(facts, judge))
        return LIMIT_CAP;
    if (is_starved(facts, capture) && !(facts->spins && facts->wait == CAUSE_PRESENT))
        return LIMIT_SCHEDULING;
    if (is_busy)
        return thread_rasterises(capture, facts->thread.tid) ? LIMIT_GPU : LIMIT_CPU;
    return facts->wait == CAUSE_PRESENT || gpu_is_busy(facts, capture) ? LIMIT_GPU : LIMIT_UNKNOWN;
}

/* Frames may be uneven, or lose their slack to another program, and still keep the rate of the
 * nearest cap or vsync. That is *@held, which this moves on. */
static void extend_hold(StretchLimit *limit, const Stretch *stretch, const StretchLimit **held) {
    if (limit_holds_rate(limit->limit))
        *held = limit;
    else if (*held && keeps_rate(stretch, (*held)->period_ms))
        *limit = **held;
}

/* The stretch in which one limit gives way to another shows neither, and goes to the first. */
static void smooth(StretchLimit *limits, const Stretches *stretches) {
    const StretchLimit *before = NULL, *after = NULL;
    size_t count = stretches->count;

    for (size_t i = 0; i < count; i++)
        extend_hold(&limits[i], &stretches->items[i], &before);
    for (size_t i = count; i--;)
        extend_hold(&limits[i], &stretches->items[i], &after);
    for (size_t i = 1; i < count; i++)
        if (!limits[i].limit && (i + 1 == count || limits[i + 1].limit))
            limits[i] = limits[i - 1];
}

StretchLimit *limits_find(const Stretches *stretches, double cpu_percent) {
    StretchLimit *limits = calloc(stretches->count + 1, sizeof(*limits));
    Judge judge = {stretches, cpu_percent, screens_summarize(stretches->capture)};

    FOREACH_ARRAY (stretch, stretches->items, stretches->count) {
        findings_add(band_of(&judge, stretch), &stretch->findings);
        findings_add(&pools_of(&judge, stretch)->all, &stretch->findings);
    }
    for (size_t i = 0; limits && i < stretches->count; i++) {
        const Stretch *stretch = &stretches->items[i];
        Facts facts = {{{stretch}, 1}, .presenter = stretch_presenter(stretch, stretches)};

        find_rhythm(&facts, stretches, i);
        find_wait(&facts, &judge, stretch);
        limits[i] = (StretchLimit){
            decide(&facts, &judge), facts.period_ms, facts.thread,
            facts.spins || (load_demand(facts.thread) >= BUSY_MIN && facts.wait != CAUSE_SLEEP)};
    }
    if (limits)
        smooth(limits, stretches);
    return limits;
}
