/* SPDX-License-Identifier: MIT */
#include "agent/report/comparison.h"

#include <math.h>
#include <string.h>

#include "agent/report/figures.h"
#include "daemon/common/clock.h"
#include "daemon/common/text.h"

#define NAME_BYTES_SHOWN 48
#define NOISE_SHOWN_MAX 100

const Style finding_styles[FINDINGS] = {STYLE_WARNING, STYLE_PLAIN, STYLE_BAD, STYLE_GOOD};

const char *side_title(char out[SIDE_WORDS_SIZE], const Side *side) {
    const CaptureHead *head = &side->runs->head;
    char time[TEXT_TIME_SIZE], letter = side->letter;
    bool is_mixed = false;

    FOREACH_ARRAY (run, side->runs, side->count)
        is_mixed |= strcmp(run->head.info.title, head->info.title) != 0;
    words_for_start(time, head->info.start_unix_ns);
    if (side->count > 1)
        snprintf(out, SIDE_WORDS_SIZE, "%c: %zu runs of %s%s", letter, side->count,
                 head->info.title, is_mixed ? " and others" : "");
    else
        snprintf(out, SIDE_WORDS_SIZE, "%c: %s%s%s, %s, capture %s", letter, head->label,
                 head->label[0] ? ", " : "", head->info.title, time, head->info.id);
    return out;
}

const char *comparison_verdict(char out[SIDE_WORDS_SIZE], const Comparison *comparison,
                               const Side *side, Metric metric) {
    const char *noun = metric_infos[metric].noun;
    const Difference *difference = &side->differences[metric];
    double change = difference->change_percent;
    char letter = side->letter;

    if (difference->is_sampled)
        snprintf(out, SIDE_WORDS_SIZE,
                 "%c cannot be compared with A in %s: the log of %c is sampled.", letter, noun,
                 side_is_sampled(side) ? letter : 'A');
    else if (difference->finding == FINDING_UNKNOWN)
        snprintf(out, SIDE_WORDS_SIZE,
                 "%c cannot be compared with A in %s: that needs %.0f %s in each run.", letter,
                 noun, metric_infos[metric].count_min, metric_infos[metric].counted);
    else if (metric == METRIC_STUTTERS)
        snprintf(out, SIDE_WORDS_SIZE,
                 "%c has %.1f stutters a minute and A has %.1f, which is %s noise.", letter,
                 side->pools[metric].value, comparison->sides->pools[metric].value,
                 difference->finding == FINDING_NOISE ? "within" : "beyond");
    else if (difference->finding == FINDING_NOISE && difference->noise_percent > NOISE_SHOWN_MAX)
        snprintf(out, SIDE_WORDS_SIZE,
                 "%c cannot be told from A: its %s differs by %+.1f%%, but the runs are too uneven "
                 "to show even a doubling.",
                 letter, noun, change);
    else if (difference->finding == FINDING_NOISE)
        snprintf(out, SIDE_WORDS_SIZE,
                 "%c cannot be told from A: its %s differs by %+.1f%%, within the noise of %.1f%%.",
                 letter, noun, change, difference->noise_percent);
    else
        snprintf(out, SIDE_WORDS_SIZE,
                 "%c is %s than A: its %s is %.1f%% %s, beyond the noise of %.1f%%.", letter,
                 change > 0 ? "slower" : "faster", noun, fabs(change),
                 change > 0 ? "longer" : "shorter", difference->noise_percent);
    return out;
}

void comparison_list_remarks(const Comparison *comparison, RemarkHandler *handler, void *data) {
    FOREACH_ARRAY (side, comparison->sides, comparison->count)
        for (RemarkKind kind = 0; kind < REMARK_KINDS; kind++)
            if (side->remarks[kind].text[0])
                handler(data, side->remarks[kind].text,
                        kind >= REMARK_FIRST_FAULT ? STYLE_BAD : STYLE_WARNING);
    if (!comparison->aspects)
        handler(data, "No difference is known in the machine, the driver or the build.",
                STYLE_PLAIN);
}

/* Adds a value with its change and finding. @difference is NULL for the first side. */
static void add_judged(TextTable *table, const char *value, const Difference *difference) {
    static const char *const words[FINDINGS] = {"too few", "noise", "worse", "better"};

    if (!difference || isnan(difference->change_percent))
        table_add(table, "%s", value);
    else if (isinf(difference->change_percent))
        table_add(table, "%s (%s)", value, words[difference->finding]);
    else
        table_add(table, "%s (%+.1f%%, %s)", value, difference->change_percent,
                  words[difference->finding]);
}

static void fill_metrics(TextTable *table, const Comparison *comparison) {
    for (Metric metric = 0; metric < METRICS; metric++) {
        bool is_known = false;

        FOREACH_ARRAY (side, comparison->sides, comparison->count)
            is_known |= side->pools[metric].runs > 0;
        if (!is_known)
            continue;
        table_add(table, "%s", metric_infos[metric].title);
        FOREACH_ARRAY (side, comparison->sides, comparison->count) {
            char value[64] = "-";

            if (side->pools[metric].runs)
                FORMAT(value, "%.2f %s%s", side->pools[metric].value, metric_infos[metric].unit,
                       side_is_sampled(side) ? " (sampled)" : "");
            add_judged(table, value, side > comparison->sides ? &side->differences[metric] : NULL);
        }
    }
}

static void add_figure(TextTable *table, const Side *side, RunFigureInfo info, double value) {
    char text[FIGURE_TEXT_SIZE];

    /* The mean of several runs' counts need not be a whole number. */
    if (!info.decimals && side->count > 1 && value < 100)
        info.decimals = 1;
    table_add(table, "%s", words_for_value(text, &info, value));
}

static void fill_figures(TextTable *table, const Comparison *comparison) {
    for (RunFigure figure = 0; figure < RUN_FIGURES; figure++) {
        RunFigureInfo info = run_figure_info(figure);
        bool is_known = false;

        FOREACH_ARRAY (side, comparison->sides, comparison->count)
            is_known |= info.prominence == SHOWN_IF_NONZERO ? side->figures[figure] > 0
                                                            : !isnan(side->figures[figure]);
        if (!is_known || info.prominence == SHOWN_IN_JSON)
            continue;
        table_add(table, info.detail ? "%s (%s)" : "%s", info.title, info.detail);
        FOREACH_ARRAY (side, comparison->sides, comparison->count)
            add_figure(table, side, info, side->figures[figure]);
    }
}

static void fill_stutters(TextTable *table, const Comparison *comparison) {
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        bool occurs = false;

        FOREACH_ARRAY (side, comparison->sides, comparison->count)
            occurs |= side->stutters[cause] > 0;
        if (!occurs)
            continue;
        table_add(table, "%s", cause_names[cause]);
        FOREACH_ARRAY (side, comparison->sides, comparison->count)
            add_figure(table, side, run_figure_info(RUN_STUTTERS),
                       isnan(side->figures[RUN_STUTTERS]) ? NAN : side->stutters[cause]);
    }
}

static void fill_kernels(TextTable *table, const Comparison *comparison) {
    FOREACH_ARRAY (row, comparison->kernels, comparison->kernel_count) {
        table_add_name(table, row->name, NAME_BYTES_SHOWN);
        for (size_t i = 0; i < comparison->count; i++) {
            char time[UNIT_TEXT_SIZE], value[UNIT_TEXT_SIZE + 8];

            FORMAT(value, "%s%s",
                   !isnan(row->values[i]) && comparison->sides[i].runs->timing == TIMING_UPPER_BOUND
                       ? "≤ "
                       : "",
                   units_of_time(time, row->values[i] * NS_PER_MS));
            add_judged(table, value, i ? &row->differences[i] : NULL);
        }
    }
}

static void fill_hotspots(TextTable *table, const Comparison *comparison) {
    FOREACH_ARRAY (row, comparison->hotspots, comparison->hotspot_count) {
        table_add_name(table, row->name, NAME_BYTES_SHOWN);
        for (size_t i = 0; i < comparison->count; i++)
            table_add(table, isnan(row->values[i]) ? "-" : "%.1f%%", row->values[i]);
    }
}

static void add_aspect(TextTable *table, const Comparison *comparison, const Side *side,
                       Aspect aspect) {
    const Setup *setup = &side->runs->record.setup, *other = setup;
    char words[ASPECT_WORDS_SIZE];
    bool is_mixed = false;

    FOREACH_ARRAY (run, comparison->runs, comparison->run_count)
        if (setup_differences(setup, &run->record.setup) >> aspect & 1) {
            other = &run->record.setup;
            is_mixed |= run >= side->runs && run < side->runs + side->count;
        }
    setup_words(words, setup, other, aspect);
    table_add(table, "%s%s", words[0] ? words : "-", is_mixed ? " and others" : "");
}

static void fill_setup(TextTable *table, const Comparison *comparison) {
    for (Aspect aspect = 0; aspect < ASPECTS; aspect++) {
        if (!(comparison->aspects >> aspect & 1))
            continue;
        table_add(table, "%s", aspect_infos[aspect].title);
        FOREACH_ARRAY (side, comparison->sides, comparison->count)
            add_aspect(table, comparison, side, aspect);
    }
}

void comparison_list_tables(const Comparison *comparison, TableHandler *handler, void *data) {
    static const struct {
        const char *title, *heading;
        char alignment;
        void (*fill)(TextTable *table, const Comparison *comparison);
    } tables[] = {
        {"Against A", "METRIC", 'l', fill_metrics},
        {"What differed", "ASPECT", 'l', fill_setup},
        {"Figures", "FIGURE", 'r', fill_figures},
        {"Stutters by cause", "CAUSE", 'r', fill_stutters},
        {"Kernel time per launch", "KERNEL", 'l', fill_kernels},
        {"Hot spots, of the samples", "FUNCTION", 'r', fill_hotspots},
    };

    FOREACH_ARRAY (kind, tables, COUNT_OF(tables)) {
        char alignments[SIDES_MAX + 2] = "l";
        _cleanup_(table_clear) TextTable table = {alignments};

        memset(alignments + 1, kind->alignment, comparison->count);
        table_add(&table, "%s", kind->heading);
        FOREACH_ARRAY (side, comparison->sides, comparison->count)
            table_add(&table, "%c", side->letter);
        kind->fill(&table, comparison);
        if (table.count > comparison->count + 1)
            handler(data, kind->title, &table);
    }
}

static void write_remark(void *out, const char *text, Style style) {
    style_print(out, style, "%s\n", text);
}

void comparison_write(const Comparison *comparison, MetricSet chosen, FILE *out) {

    char words[SIDE_WORDS_SIZE];

    FOREACH_ARRAY (side, comparison->sides, comparison->count)
        fprintf(out, "%s\n", side_title(words, side));
    fputc('\n', out);
    FOREACH_ARRAY (side, comparison->sides + 1, comparison->count - 1)
        FOREACH_METRIC (metric, comparison_metrics(comparison, chosen))
            style_print(out, finding_styles[side->differences[metric].finding], "%s\n",
                        comparison_verdict(words, comparison, side, metric));
    comparison_list_remarks(comparison, write_remark, out);

    comparison_list_tables(comparison, table_write_titled, out);
}
