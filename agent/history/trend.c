/* SPDX-License-Identifier: MIT */
#include <math.h>
#include <string.h>

#include "agent/history/history.h"

#define RUNS_EACH_SIDE 10
#define RUNS_SEARCHED 200
#define SLOWER_PERCENT_MIN 5

static bool is_like(const PastRun *run, const PastRun *model) {
    const Estimate *estimate = &run->record.estimates[METRIC_AVERAGE];

    return !isnan(estimate->value) && estimate->count >= metric_infos[METRIC_AVERAGE].count_min &&
           !(run->record.figures[RUN_LOST_EVENTS] > 0) &&
           !(setup_differences(&run->record.setup, &model->record.setup) & ASPECTS_OF_KIND);
}

/* Pools the latest runs that are like @model, from @run back to the first after a change of
 * software. Gives that one, or NULL. */
static const PastRun *pool_since_change(Pool *pool, size_t *runs, const PastRun *run,
                                        const PastRun *model) {
    for (int i = 0; run && i < RUNS_SEARCHED; i++, run = run->baseline) {
        if (is_like(run, model) && ++*runs <= RUNS_EACH_SIDE)
            pool_add(pool, &run->record.estimates[METRIC_AVERAGE]);
        if (run->changes & ASPECTS_OF_SOFTWARE)
            return run;
    }
    return NULL;
}

static Regression find_regression(const PastRun *run) {
    Pool before = {}, after = {};
    Regression regression = {};

    if (!is_like(run, run) ||
        !(regression.change = pool_since_change(&after, &regression.runs, run, run)))
        return (Regression){};
    pool_since_change(&before, &(size_t){0}, regression.change->baseline, run);
    regression.difference = difference_of(&before, &after, METRIC_AVERAGE);
    return regression.difference.finding == FINDING_WORSE &&
                   regression.difference.change_percent >= SLOWER_PERCENT_MIN
               ? regression
               : (Regression){};
}

/* A run from elsewhere, or one whose driver is not known, must not hide a change. */
static const PastRun *find_baseline(const PastRun *run) {
    const Setup *setup = &run->record.setup;
    const PastRun *earlier = run->previous;

    for (int i = 0; earlier && i < RUNS_SEARCHED; i++, earlier = earlier->previous) {
        const Setup *other = &earlier->record.setup;

        if (strcmp(other->texts[ASPECT_CPU], setup->texts[ASPECT_CPU]) == 0 &&
            (other->texts[ASPECT_DRIVER][0] || !setup->texts[ASPECT_DRIVER][0]))
            return earlier;
    }
    return run->previous;
}

void history_find_trends(History *history) {
    FOREACH_ARRAY (run, history->runs, history->count) {
        for (size_t i = run - history->runs; i-- > 0 && !run->previous;)
            if (strcasecmp(history->runs[i].record.name, run->record.name) == 0)
                run->previous = &history->runs[i];
        if ((run->baseline = find_baseline(run)))
            run->changes = setup_differences(&run->record.setup, &run->baseline->record.setup) &
                           (ASPECTS_OF_SOFTWARE | ASPECTS_OF_KIND);
        run->regression = find_regression(run);
    }
}
