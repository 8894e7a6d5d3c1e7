/* SPDX-License-Identifier: MIT */
#include "agent/report/history.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "agent/history/store.h"
#include "agent/report/comparison.h"
#include "agent/report/facts.h"
#include "agent/report/style.h"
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

const char *history_program_title(char out[HISTORY_WORDS_SIZE], const PastRun *run) {
    const RunRecord *record = &run->record;

    snprintf(out, HISTORY_WORDS_SIZE, run->has_namesake ? "%s (%s)" : "%s", record->title,
             record->program[0] ? record->program : "known by name only");
    return out;
}

_printf_(2) static void add_sentence(char out[HISTORY_WORDS_SIZE], const char *format, ...) {
    size_t used = strlen(out);
    va_list arguments;

    if (used && used + 1 < HISTORY_WORDS_SIZE)
        out[used++] = ' ';
    va_start(arguments, format);
    vsnprintf(out + used, HISTORY_WORDS_SIZE - used, format, arguments);
    va_end(arguments);
}

const char *history_caveats(char out[HISTORY_WORDS_SIZE], const PastRun *run) {
    const RunRecord *record = &run->record;
    bool draws = record->figures[RUN_FRAMES] > 0;

    out[0] = '\0';
    if (record->is_sampled)
        add_sentence(out, "%s (%s) " SAMPLED_WORDS ".", record->id, record->title);
    if (draws && run->capture_count > 1)
        add_sentence(out,
                     "%s (%s) was recorded in %zu captures, and has the worst of their lows and "
                     "percentiles.",
                     record->id, record->title, run->capture_count);
    if (draws && !isnan(record->figures[RUN_DETAIL]))
        add_sentence(out,
                     "The lows, percentiles and stutters of %s (%s) are of its last %.1f s only.",
                     record->id, record->title, record->figures[RUN_DETAIL]);
    if (draws && run->previous && run->previous->record.rule < record->rule)
        add_sentence(out,
                     "The figures before %s (%s) leave out long frames, so later runs are not "
                     "compared with them.",
                     record->id, record->title);
    return out;
}

const char *history_regression(char out[HISTORY_WORDS_SIZE], const PastRun *run) {
    const PastRun *change = run->regression.change;
    char title[HISTORY_WORDS_SIZE], nouns[256], *end = nouns, time[TEXT_TIME_SIZE],
                                                changes[HISTORY_WORDS_SIZE];

    out[0] = nouns[0] = '\0';
    if (!change)
        return out;
    for (Aspect aspect = 0; aspect < ASPECTS; aspect++)
        if ((change->changes & ASPECTS_OF_SOFTWARE) >> aspect & 1)
            end = stpcpy(stpcpy(end, end > nouns ? " and the " : ""), aspect_infos[aspect].noun);
    text_from_time(time, change->record.start_unix_ns);
    snprintf(out, HISTORY_WORDS_SIZE,
             "%s has run %.0f%% slower since the %s changed (first seen on %.10s: %s).",
             history_program_title(title, run), run->regression.difference.change_percent, nouns,
             time, history_changes(changes, change));
    return out;
}

static bool any_run_has(const PastRun *last, RunFigure figure) {
    while (last && !(last->record.figures[figure] > 0))
        last = last->previous;
    return last;
}

HistoryColumns history_columns(const PastRun *last) {
    bool draws = any_run_has(last, RUN_FRAMES);
    HistoryColumns columns = {};

    for (RunFigure figure = 0; figure < RUN_FIGURES; figure++) {
        RunFigureInfo info = run_figure_info(figure);
        bool applies = info.subject == OF_PROCESS || (info.subject == OF_KERNELS) != draws;

        if (info.heading[0] && applies &&
            (figure < RUN_MORE_STATISTICS || any_run_has(last, figure)))
            columns.figures[columns.count++] = figure;
    }
    return columns;
}

const char *history_figure(char out[HISTORY_WORDS_SIZE], const PastRun *run, RunFigure figure) {
    double value = run->record.figures[figure];

    snprintf(out, HISTORY_WORDS_SIZE, isnan(value) ? "-" : "%.*f", run_figure_info(figure).decimals,
             value);
    return out;
}

const char *history_capture(const PastRun *run) {
    return !run->has_capture ? "deleted" : run->label[0] ? run->label : run->record.id;
}

/* In a terminal, the heading "p99 ms" is written P99-MS. */
static void add_headings(TextTable *table, const HistoryColumns *columns) {
    FOREACH_ARRAY (figure, columns->figures, columns->count) {
        RunFigureInfo info = run_figure_info(*figure);

        for (char *letter = info.heading; *letter; letter++)
            *letter = (char)(*letter == ' ' ? '-' : toupper(*letter));
        table_add(table, "%s", info.heading);
    }
}

static void add_figures(TextTable *table, const PastRun *run, const HistoryColumns *columns) {
    char words[HISTORY_WORDS_SIZE];

    table_add(table, "%s", words_for_start(words, run->record.start_unix_ns));
    FOREACH_ARRAY (figure, columns->figures, columns->count)
        table_add(table, "%s", history_figure(words, run, *figure));
}

static void write_regression(const PastRun *run, FILE *out) {
    char words[HISTORY_WORDS_SIZE];

    if (run->regression.change)
        style_print(out, STYLE_BAD, "\n%s\n", history_regression(words, run));
}

static void write_caveats(const PastRun *run, FILE *out) {
    char words[HISTORY_WORDS_SIZE];

    if (history_caveats(words, run)[0])
        fprintf(out, "%s\n", words);
}

static void write_runs_from(const PastRun *first, FILE *out) {
    char words[HISTORY_WORDS_SIZE], alignments[RUN_FIGURES + 4] = "l";
    _cleanup_(table_clear) TextTable table = {alignments};
    const PastRun *last = first;

    while (last->next)
        last = last->next;

    HistoryColumns columns = history_columns(last);
    memset(alignments + 1, 'r', columns.count);
    memset(alignments + 1 + columns.count, 'l', 2);
    table_add_heading(&table, "STARTED");
    add_headings(&table, &columns);
    table_add_heading(&table, "CAPTURE CHANGED");
    for (const PastRun *run = first; run; run = run->next) {
        add_figures(&table, run, &columns);
        table_add(&table, "%s", history_capture(run));
        table_add(&table, "%s", history_changes(words, run));
    }
    if (last->has_namesake || strcmp(last->record.title, last->record.name) != 0)
        fprintf(out, "%s\n", history_program_title(words, last));
    table_write(&table, out);
    for (const PastRun *run = first; run; run = run->next)
        write_caveats(run, out);
    write_regression(last, out);
}

void history_write_runs(const History *history, FILE *out) {
    FOREACH_ARRAY (run, history->runs, history->count) {
        if (run->previous)
            continue;
        if (run > history->runs)
            fputc('\n', out);
        write_runs_from(run, out);
    }
}

void history_write_programs(const History *history, FILE *out) {
    static const HistoryColumns columns = {
        4, {RUN_AVERAGE_FPS, RUN_LOW_1_FPS, RUN_STUTTERS, RUN_KERNEL_MS}};
    _cleanup_(table_clear) TextTable table = {"lrlrrrr"};
    char title[HISTORY_WORDS_SIZE];

    table_add_heading(&table, "PROGRAM RUNS LAST");
    add_headings(&table, &columns);
    FOREACH_ARRAY (last, history->runs, history->count) {
        size_t count = 0;

        if (last->next)
            continue;
        for (const PastRun *run = last; run; run = run->previous)
            count++;
        table_add(&table, "%s", history_program_title(title, last));
        table_add(&table, "%zu", count);
        add_figures(&table, last, &columns);
    }
    table_write(&table, out);
    FOREACH_ARRAY (last, history->runs, history->count)
        if (!last->next) {
            write_caveats(last, out);
            write_regression(last, out);
        }
}

static void fill_run(cJSON *object, const PastRun *run) {
    char words[HISTORY_WORDS_SIZE];

    json_add_record(object, &run->record);
    json_add_text(object, "program", run->record.program);
    json_add_figure(object, "rule", run->record.rule);
    json_add_text(object, "label", run->label);
    cJSON_AddBoolToObject(object, "has_capture", run->has_capture);

    cJSON *captures = cJSON_AddArrayToObject(object, "captures");
    FOREACH_ARRAY (id, run->captures, captures ? run->capture_count : 0)
        cJSON_AddItemToArray(captures, cJSON_CreateString(*id));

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
