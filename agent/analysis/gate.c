/* SPDX-License-Identifier: MIT */
#include "agent/analysis/gate.h"

#include <math.h>

/* A side that is this far past the limit does not pass just because its runs are noisy. */
#define DOUBT_PERCENT 25

/* Extra idle time casts doubt once it is this percentage of the first side's duration. */
#define PAUSED_PERCENT_MIN 2

bool gate_fails_difference(const Gate *gate, const Difference *difference) {
    return difference->finding == FINDING_WORSE && difference->change_percent > gate->percent;
}

bool gate_fails_remark(const Gate *gate, const Side *side, RemarkKind kind) {
    return side->remarks[kind].change_percent > gate->percent &&
           (kind < REMARK_FIRST_COST || !gate->metrics);
}

static int check_recordings(const Comparison *comparison, Reason *why) {
    FOREACH_ARRAY (run, comparison->runs, comparison->run_count)
        if (run->record.figures[RUN_LOST_EVENTS] > 0)
            return reason_set(why, REASON_NOT_COMPARABLE, "%s has lost %.0f events", run->head.path,
                              run->record.figures[RUN_LOST_EVENTS]);
    FOREACH_ARRAY (side, comparison->sides, comparison->count)
        FOREACH_ARRAY (remark, side->remarks, REMARK_FIRST_FAULT)
            if (remark->text[0])
                return reason_set(why, REASON_NOT_COMPARABLE, "%.*s", (int)strlen(remark->text) - 1,
                                  remark->text);
    return 0;
}

static int check_amounts(const Comparison *comparison, Metric metric, Reason *why) {

    Timing timing = comparison->runs->timing;

    FOREACH_ARRAY (run, comparison->runs, comparison->run_count) {
        const Estimate *estimate = &run->record.estimates[metric];

        if (isnan(estimate->value) || estimate->count < metric_infos[metric].count_min)
            return reason_set(why, REASON_NOT_COMPARABLE, "%s has %.0f %s, which is too few",
                              run->head.path, estimate->count, metric_infos[metric].counted);
        if (metric == METRIC_KERNEL_TIME && run->timing != timing)
            return reason_set(why, REASON_NOT_COMPARABLE,
                              "the kernel timing of %s is %s, but that of the first run is %s",
                              run->head.path, timing_names[run->timing], timing_names[timing]);
    }
    return 0;
}

/* Fails if @side may well be slower, although its metric is within noise. */
static int check_doubts(const Gate *gate, const Comparison *comparison, const Side *side,
                        Metric metric, Reason *why) {
    const double *figures = side->figures, *first = comparison->sides->figures;
    double idle_s = side->costs[COST_IDLE_S], first_idle_s = comparison->sides->costs[COST_IDLE_S];
    double change = side->differences[metric].change_percent;

    if ((metric == METRIC_AVERAGE || metric == METRIC_KERNEL_TIME) &&
        change > gate->percent + DOUBT_PERCENT)
        return reason_set(
            why, REASON_NOT_COMPARABLE,
            "%c takes %.0f%% longer, but the runs are too uneven to tell that from chance",
            side->letter, change);
    if (metric != METRIC_KERNEL_TIME &&
        idle_s - first_idle_s > first[RUN_DURATION] * fmax(gate->percent, PAUSED_PERCENT_MIN) / 100)
        return reason_set(why, REASON_NOT_COMPARABLE,
                          "%c was idle for %.1f s and A for %.1f s, which the figures leave out",
                          side->letter, idle_s, first_idle_s);

    /* A benchmark that runs for a set time has the same kernel time with fewer, slower launches. */
    if (metric == METRIC_KERNEL_TIME &&
        figures[RUN_LAUNCHES] * (1 + gate->percent / 100) < first[RUN_LAUNCHES])
        FOREACH_ARRAY (row, comparison->kernels, comparison->kernel_count)
            if (gate_fails_difference(gate, &row->differences[side - comparison->sides]))
                return reason_set(why, REASON_NOT_COMPARABLE,
                                  "%c makes fewer launches than A, and slower ones of %s",
                                  side->letter, row->name);
    return 0;
}

static int judge_metric(const Gate *gate, const Comparison *comparison, Metric metric,
                        Reason *why) {
    if (check_amounts(comparison, metric, why) < 0)
        return -ECANCELED;
    FOREACH_ARRAY (side, comparison->sides + 1, comparison->count - 1)
        if (gate_fails_difference(gate, &side->differences[metric]))
            return 1;
    FOREACH_ARRAY (side, comparison->sides + 1, comparison->count - 1)
        if (check_doubts(gate, comparison, side, metric, why) < 0)
            return -ECANCELED;
    return 0;
}

int gate_judge(const Gate *gate, const Comparison *comparison, Reason *why) {
    int result = 0;

    if (check_recordings(comparison, why) < 0)
        return -ECANCELED;
    if (!gate->metrics && comparison->sides->remarks[REMARK_CRASH].text[0])
        return reason_set(why, REASON_NOT_COMPARABLE,
                          "A crashed, so it cannot be the baseline. If the program always ends "
                          "that way, choose a --metric");
    FOREACH_ARRAY (side, comparison->sides + 1, comparison->count - 1)
        for (RemarkKind kind = REMARK_FIRST_FAULT; kind < REMARK_KINDS; kind++)
            if (gate_fails_remark(gate, side, kind))
                return 1;

    /* A metric that fails takes precedence over one that cannot be judged. */
    FOREACH_METRIC (metric, comparison_metrics(comparison, gate->metrics)) {
        int r = judge_metric(gate, comparison, metric, why);

        if (r > 0)
            return r;
        result = result ?: r;
    }
    return result;
}
