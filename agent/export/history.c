/* SPDX-License-Identifier: MIT */
#include "agent/export/history.h"

#include <math.h>
#include <string.h>

#include "agent/export/comparison.h"
#include "agent/export/style.h"
#include "daemon/common/text.h"

static const char *words_before(char out[ASPECT_WORDS_SIZE], const PastRun *run, Aspect aspect) {
    return setup_words(out, &run->baseline->record.setup, &run->record.setup, aspect);
}

static const char *words_after(char out[ASPECT_WORDS_SIZE], const PastRun *run, Aspect aspect) {
    return setup_words(out, &run->record.setup, &run->baseline->record.setup, aspect);
}

const char *history_changes(char out[HISTORY_WORDS_SIZE], const PastRun *run) {
    char before[ASPECT_WORDS_SIZE], after[ASPECT_WORDS_SIZE];

    out[0] = '\0';
    for (Aspect aspect = 0; aspect < ASPECTS; aspect++)
        if (run->changes >> aspect & 1)
            text_list_add(out, HISTORY_WORDS_SIZE, "%s %s → %s", aspect_infos[aspect].name,
                          words_before(before, run, aspect), words_after(after, run, aspect));
    return out;
}

const char *history_regression(char out[HISTORY_WORDS_SIZE], const PastRun *run) {
    const PastRun *change = run->regression.change;
    char nouns[256], *end = nouns, time[TEXT_TIME_SIZE], changes[HISTORY_WORDS_SIZE];

    out[0] = nouns[0] = '\0';
    if (!change)
        return out;
    for (Aspect aspect = 0; aspect < ASPECTS; aspect++)
        if ((change->changes & ASPECTS_OF_SOFTWARE) >> aspect & 1)
            end = stpcpy(stpcpy(end, end > nouns ? " and the " : ""), aspect_infos[aspect].noun);
    text_from_time(time, change->record.start_unix_ns);
    snprintf(out, HISTORY_WORDS_SIZE,
             "%s has run %.0f%% slower since the %s changed (first seen on %.10s: %s).",
             run->record.name, run->regression.difference.change_percent, nouns, time,
             history_changes(changes, change));
    return out;
}

static void add_figures(TextTable *table, const RunRecord *record, const RunFigure *figures,
                        size_t count) {
    char time[TEXT_TIME_SIZE];

    text_from_time(time, record->start_unix_ns);
    table_add(table, "%.10s %.5s", time, time + 11);
    FOREACH_ARRAY (figure, figures, count)
        table_add(table, isnan(record->figures[*figure]) ? "-" : "%.*f",
                  run_figure_infos[*figure].decimals, record->figures[*figure]);
}

static void write_regression(const PastRun *run, FILE *out) {
    char words[HISTORY_WORDS_SIZE];

    if (run->regression.change)
        style_print(out, STYLE_BAD, "\n%s\n", history_regression(words, run));
}

static void write_detail(const RunRecord *record, FILE *out) {
    if (record->figures[RUN_FRAMES] > 0 && !isnan(record->figures[RUN_DETAIL]))
        fprintf(out, "The lows, percentiles and stutters of %s (%s) are of its last %.1f s only.\n",
                record->id, record->name, record->figures[RUN_DETAIL]);
}

void history_write_runs(const History *history, FILE *out) {
    static const RunFigure of_frames[] = {RUN_DURATION, RUN_AVERAGE_FPS, RUN_LOW_1_FPS, RUN_P99,
                                          RUN_STUTTERS},
                           of_kernels[] = {RUN_DURATION, RUN_LAUNCHES, RUN_KERNEL_MS};
    bool draws = false;

    FOREACH_ARRAY (run, history->runs, history->count)
        draws |= run->record.figures[RUN_FRAMES] > 0;

    _cleanup_(table_clear) TextTable table = {draws ? "lrrrrrll" : "lrrrll"};
    table_add_heading(&table, draws ? "STARTED SECONDS FPS 1%-LOW P99-MS STUTTERS CAPTURE CHANGED"
                                    : "STARTED SECONDS LAUNCHES KERNEL-MS CAPTURE CHANGED");
    FOREACH_ARRAY (run, history->runs, history->count) {
        char words[HISTORY_WORDS_SIZE];

        add_figures(&table, &run->record, draws ? of_frames : of_kernels,
                    draws ? COUNT_OF(of_frames) : COUNT_OF(of_kernels));
        table_add(&table, "%s",
                  !run->has_capture ? "deleted"
                  : run->label[0]   ? run->label
                                    : run->record.id);
        table_add(&table, "%s", history_changes(words, run));
    }
    table_write(&table, out);
    FOREACH_ARRAY (run, history->runs, history->count)
        write_detail(&run->record, out);
    if (history->count)
        write_regression(&history->runs[history->count - 1], out);
}

void history_write_programs(const History *history, FILE *out) {
    static const RunFigure figures[] = {RUN_AVERAGE_FPS, RUN_LOW_1_FPS, RUN_STUTTERS,
                                        RUN_KERNEL_MS};
    _cleanup_(table_clear) TextTable table = {"lrlrrrr"};
    _cleanup_(freep) size_t *counts = calloc(history->count + 1, sizeof(*counts));

    if (!counts)
        return;

    /* Only a program's last run keeps its count. */
    FOREACH_ARRAY (run, history->runs, history->count)
        counts[run - history->runs] =
            1 + (run->previous ? TAKE_AS(counts[run->previous - history->runs], 0) : 0);

    table_add_heading(&table, "PROGRAM RUNS LAST FPS 1%-LOW STUTTERS KERNEL-MS");
    for (size_t i = 0; i < history->count; i++)
        if (counts[i]) {
            table_add(&table, "%s", history->runs[i].record.name);
            table_add(&table, "%zu", counts[i]);
            add_figures(&table, &history->runs[i].record, figures, COUNT_OF(figures));
        }
    table_write(&table, out);
    for (size_t i = 0; i < history->count; i++)
        if (counts[i]) {
            write_detail(&history->runs[i].record, out);
            write_regression(&history->runs[i], out);
        }
}

static void fill_run(cJSON *object, const PastRun *run) {
    char words[HISTORY_WORDS_SIZE];

    json_add_record(object, &run->record);
    json_add_text(object, "label", run->label);
    cJSON_AddBoolToObject(object, "has_capture", run->has_capture);

    cJSON *changes = cJSON_AddArrayToObject(object, "changes");
    for (Aspect aspect = 0; aspect < ASPECTS; aspect++) {
        if (!(run->changes >> aspect & 1))
            continue;

        cJSON *change = json_add_object(changes);

        json_add_text(change, "aspect", aspect_infos[aspect].name);
        json_add_text(change, "from", words_before(words, run, aspect));
        json_add_text(change, "to", words_after(words, run, aspect));
    }

    if (!run->regression.change) {
        cJSON_AddNullToObject(object, "regression");
        return;
    }
    cJSON *regression = cJSON_AddObjectToObject(object, "regression");
    json_add_text(regression, "since", run->regression.change->record.id);
    json_add_figure(regression, "runs", (double)run->regression.runs);
    json_add_difference(regression, &run->regression.difference);
    json_add_text(regression, "message", history_regression(words, run));
}

cJSON *json_of_history(const History *history) {
    cJSON *array = cJSON_CreateArray();

    FOREACH_ARRAY (run, history->runs, history->count)
        fill_run(json_add_object(array), run);
    return array;
}
