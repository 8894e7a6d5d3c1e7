/* SPDX-License-Identifier: MIT */
/* The store has a record for each capture. This file joins the records into runs, and links the
 * runs of each program. */
#include <math.h>
#include <string.h>

#include "agent/history/history.h"
#include "daemon/common/text.h"

static double sum_of_known(double a, double b) {
    return isnan(a) ? b : isnan(b) ? a : a + b;
}

static double mean_of_known(double a, double a_weight, double b, double b_weight) {
    return isnan(a) ? b : isnan(b) ? a : (a * a_weight + b * b_weight) / (a_weight + b_weight);
}

/* Lows and percentiles cannot be computed from those of the parts, so the worse one is kept. */
static double join_figure(const RunRecord *a, const RunRecord *b, RunFigure figure) {
    double first = a->figures[figure], second = b->figures[figure];

    switch (run_figure_info(figure).joining) {
    case JOIN_SUM:
        return sum_of_known(first, second);
    case JOIN_MAX:
        return fmax(first, second);
    case JOIN_MIN:
        return fmin(first, second);
    case JOIN_MEAN:
        return mean_of_known(first, a->figures[RUN_DURATION], second, b->figures[RUN_DURATION]);
    default:
        return second;
    }
}

/* The joined estimate keeps the noise of the part that has more frames. */
static void join_averages(Estimate *average, const Estimate *other) {
    double ms = mean_of_known(average->value, average->count, other->value, other->count);
    double count = sum_of_known(average->count, other->count);

    if (isnan(average->value) || other->count > average->count)
        *average = *other;
    average->value = ms;
    average->level = log(ms);
    average->count = count;
}

static void join_records(RunRecord *whole, const RunRecord *resumed) {
    const RunRecord first = *whole;

    for (RunFigure figure = 0; figure < RUN_FIGURES; figure++)
        whole->figures[figure] = join_figure(&first, resumed, figure);
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        whole->stutters[cause] += resumed->stutters[cause];
        whole->dips[cause] += resumed->dips[cause];
    }
    join_averages(&whole->estimates[METRIC_AVERAGE], &resumed->estimates[METRIC_AVERAGE]);
    whole->figures[RUN_AVERAGE_FPS] = 1000 / whole->estimates[METRIC_AVERAGE].value;
    setup_complete(&whole->setup, &resumed->setup);
}

/* Appends the capture @resumed to @run, which goes by the id of its latest capture that still
 * exists. */
static int join(PastRun *run, PastRun *resumed) {
    CaptureId *id = ARRAY_APPEND(run->captures, run->capture_count);

    if (!id)
        return -ENOMEM;
    COPY_STRING(*id, resumed->record.id);
    join_records(&run->record, &resumed->record);
    if (resumed->has_capture || !run->has_capture)
        COPY_STRING(run->record.id, *id);
    if (resumed->label[0])
        COPY_STRING(run->label, resumed->label);
    run->has_capture |= resumed->has_capture;
    return 0;
}

/* Returns the run among the first @count whose last capture so far is @id, or NULL. */
static PastRun *find_unfinished(PastRun *runs, size_t count, const char *id) {
    for (size_t i = id[0] ? count : 0; i-- > 0;)
        if (strcmp(runs[i].captures[runs[i].capture_count - 1], id) == 0)
            return &runs[i];
    return NULL;
}

int history_join_resumed(History *history) {
    size_t count = TAKE_AS(history->count, 0);

    for (size_t i = 0; i < count; i++) {
        PastRun *part = &history->runs[i];
        PastRun *run = find_unfinished(history->runs, history->count, part->record.continues);

        if (run && join(run, part) < 0)
            return -ENOMEM;
        if (run)
            continue;
        if (!ARRAY_APPEND(part->captures, part->capture_count))
            return -ENOMEM;
        COPY_STRING(part->captures[0], part->record.id);
        if (history->count++ < i)
            history->runs[history->count - 1] = *part;
    }
    return 0;
}

static int compare_names(const PastRun *a, const PastRun *b) {
    return strcasecmp(a->record.name, b->record.name);
}

static int compare_keys(const PastRun *a, const PastRun *b) {
    return strcasecmp(a->record.program, b->record.program);
}

static int compare_programs(const PastRun *a, const PastRun *b) {
    return compare_keys(a, b) ?: a->record.program[0] ? 0 : compare_names(a, b);
}

static int order_by_name(const void *left, const void *right) {
    const PastRun *a = *(PastRun *const *)left, *b = *(PastRun *const *)right;

    return compare_names(a, b) ?: compare_keys(a, b);
}

static int compare_titles(const PastRun *a, const PastRun *b) {
    return text_compare_caseless(a->record.title, b->record.title);
}

static int order_by_title(const void *left, const void *right) {
    const PastRun *a = *(PastRun *const *)left, *b = *(PastRun *const *)right;

    return compare_titles(a, b) ?: compare_keys(a, b);
}

static int order_by_program(const void *left, const void *right) {
    const PastRun *a = *(PastRun *const *)left, *b = *(PastRun *const *)right;

    return compare_programs(a, b) ?: COMPARE(a, b);
}

/* @runs all have the same name, and those without a key come first. If only one program has that
 * name, they are taken to be runs of it. */
static void adopt_keyless(PastRun **runs, size_t count) {
    const PastRun *last = runs[count - 1];
    size_t keyless = 0;

    while (keyless < count - 1 && !runs[keyless]->record.program[0])
        keyless++;

    for (size_t i = 0; i < keyless && compare_keys(runs[keyless], last) == 0; i++)
        COPY_STRING(runs[i]->record.program, last->record.program);
}

/* @runs all have the same title, and are in the order of their keys. */
static void mark_namesakes(PastRun **runs, size_t count) {
    for (size_t i = 0; i < count; i++)
        runs[i]->has_namesake = compare_keys(runs[0], runs[count - 1]) != 0;
}

/* Calls @handle with each row of neighbours in @runs that @compare finds equal. */
static void handle_groups(PastRun **runs, size_t count,
                          int (*compare)(const PastRun *a, const PastRun *b),
                          void (*handle)(PastRun **runs, size_t count)) {
    for (size_t first = 0, end = 1; first < count; end++)
        if (end == count || compare(runs[first], runs[end]) != 0) {
            handle(runs + first, end - first);
            first = end;
        }
}

int history_link_programs(History *history) {
    _cleanup_(freep) PastRun **order = calloc(history->count + 1, sizeof(PastRun *));
    size_t count = history->count;

    if (!order)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        order[i] = &history->runs[i];

    qsort(order, count, sizeof(PastRun *), order_by_name);
    handle_groups(order, count, compare_names, adopt_keyless);
    qsort(order, count, sizeof(PastRun *), order_by_title);
    handle_groups(order, count, compare_titles, mark_namesakes);

    qsort(order, count, sizeof(PastRun *), order_by_program);
    for (size_t i = 1; i < count; i++)
        if (compare_programs(order[i - 1], order[i]) == 0) {
            order[i]->previous = order[i - 1];
            order[i - 1]->next = order[i];
        }
    return 0;
}
