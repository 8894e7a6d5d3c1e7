/* SPDX-License-Identifier: MIT */
/* Finds what changed between a program's runs, and whether it has been slower since a change of
 * software. The runs before and after the change are pooled and judged as in `gfxmon compare`. */
#include <math.h>
#include <string.h>

#include "agent/history/history.h"

#define RUNS_EACH_SIDE 10
#define RUNS_SEARCHED 200
#define CHANGES_SEARCHED 5
#define SLOWER_PERCENT_MIN 5

static bool is_namesake(const PastRun *run, const PastRun *other) {
    return strcasecmp(run->record.name, other->record.name) == 0;
}

static bool is_like(const PastRun *run, const PastRun *model) {
    const Estimate *estimate = &run->record.estimates[METRIC_AVERAGE];
    const Setup *setup = &run->record.setup, *wanted = &model->record.setup;

    /* One Steam game or Flatpak can have several programs, such as a launcher. */
    if (!is_namesake(run, model) && setup_differs(setup, wanted, ASPECT_BUILD))
        return false;
    return !isnan(estimate->value) && estimate->count >= metric_infos[METRIC_AVERAGE].count_min &&
           !(run->record.figures[RUN_LOST_EVENTS] > 0) && !run->record.is_sampled &&
           run->record.rule == model->record.rule && !setup_differs(setup, wanted, ASPECT_CPU) &&
           !setup_differs(setup, wanted, ASPECT_WINDOW);
}

/* A stretch collects the runs that are like a model run, from the latest backwards. */
typedef struct Stretch {
    Pool pool; /* has only the latest RUNS_EACH_SIDE of them */
    size_t runs;
    const PastRun *earliest;
} Stretch;

/* Adds the runs from @run back to the first one after a change of software. Returns that one, or
 * NULL. */
static const PastRun *extend_to_change(Stretch *stretch, const PastRun *run, const PastRun *model) {
    for (int i = 0; run && i < RUNS_SEARCHED; i++, run = run->baseline) {
        if (is_like(run, model)) {
            stretch->earliest = run;
            if (++stretch->runs <= RUNS_EACH_SIDE)
                pool_add(&stretch->pool, &run->record.estimates[METRIC_AVERAGE]);
        }
        if (run->changes & ASPECTS_OF_SOFTWARE)
            return run;
    }
    return NULL;
}

static bool is_somewhat_slower(const PastRun *run, const Pool *before) {
    return run->record.estimates[METRIC_AVERAGE].value >
           before->value * (1 + SLOWER_PERCENT_MIN / 200.0);
}

/* Finds the latest change with which a slowdown began that still lasts in @run. */
static Regression find_regression(const PastRun *run) {
    const PastRun *change, *latest = run;
    Stretch after = {.earliest = run};

    for (int i = 0; i < CHANGES_SEARCHED && is_like(run, run) &&
                    (change = extend_to_change(&after, latest, run));
         i++) {
        Stretch before = {};

        extend_to_change(&before, latest = change->baseline, run);

        Difference difference = difference_of(&before.pool, &after.pool, METRIC_AVERAGE);
        if (difference.finding == FINDING_BETTER)
            break;
        if (difference.finding == FINDING_WORSE &&
            difference.change_percent >= SLOWER_PERCENT_MIN &&
            is_somewhat_slower(after.earliest, &before.pool) &&
            is_somewhat_slower(run, &before.pool))
            return (Regression){change, after.runs, difference};
    }
    return (Regression){};
}

static bool is_imported(const PastRun *run) {
    return strcmp(run->record.setup.texts[ASPECT_DEPTH], DEPTH_OF_LOGS) == 0;
}

/* Finds the run to compare @run's setup with. A run from another machine, a launcher's run, or one
 * whose driver is not known is skipped, so that it cannot hide a change. */
static const PastRun *find_baseline(const PastRun *run) {
    const Setup *setup = &run->record.setup;
    const PastRun *earlier = run->previous, *latest = NULL;

    for (int i = 0; earlier && i < RUNS_SEARCHED; i++, earlier = earlier->previous) {
        const Setup *other = &earlier->record.setup;

        /* Other tools describe the same machine in other words, so logs and recordings are kept
         * apart. */
        if (is_imported(earlier) != is_imported(run))
            continue;
        if (is_namesake(earlier, run) &&
            strcmp(other->texts[ASPECT_CPU], setup->texts[ASPECT_CPU]) == 0 &&
            (other->texts[ASPECT_DRIVER][0] || !setup->texts[ASPECT_DRIVER][0]))
            return earlier;
        latest = latest ?: earlier;
    }
    return latest;
}

void history_find_trends(History *history) {
    FOREACH_ARRAY (run, history->runs, history->count) {
        if ((run->baseline = find_baseline(run)))
            run->changes = setup_differences(&run->record.setup, &run->baseline->record.setup) &
                           (ASPECTS_OF_SOFTWARE | ASPECTS_OF_KIND);
        run->regression = find_regression(run);
    }
}
