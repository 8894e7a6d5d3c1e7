/* SPDX-License-Identifier: MIT */
/* Writes the page of a comparison, for the command line and the window alike. */
#include "agent/report/comparison.h"

#include <math.h>

#include "agent/base/destination.h"
#include "agent/html/html.h"
#include "agent/html/page.h"

static void write_sides(Page *page, const Comparison *comparison) {
    fputs("<ul class=\"legend sides\">\n", page->out);
    FOREACH_ARRAY (side, comparison->sides, comparison->count) {
        char tag[32], title[SIDE_WORDS_SIZE];

        FORMAT(tag, "li class=\"side%td\"", side - comparison->sides);
        page_element(page, tag, "%s", side_title(title, side));
    }
    fputs("</ul>\n", page->out);
}

/* Returns the CSS class for the worst of a side's findings in @metrics and of its remarks. */
static const char *tone_of(const Side *side, MetricSet metrics) {
    bool found[FINDINGS] = {};

    FOREACH_METRIC (metric, metrics)
        found[side->differences[metric].finding] = true;
    for (RemarkKind kind = REMARK_FIRST_FAULT; kind < REMARK_KINDS; kind++)
        found[FINDING_WORSE] |= side->remarks[kind].change_percent > 0;
    return found[FINDING_WORSE]     ? "bad"
           : found[FINDING_UNKNOWN] ? "warning"
           : found[FINDING_BETTER]  ? "good"
                                    : "";
}

static void write_verdict(Page *page, const Comparison *comparison, const Side *side,
                          MetricSet metrics) {
    char words[SIDE_WORDS_SIZE];

    fprintf(page->out, "<div class=\"card verdict %s\">\n", tone_of(side, metrics));
    FOREACH_METRIC (metric, metrics)
        page_element(page, "p class=\"lead\"", "%s",
                     comparison_verdict(words, comparison, side, metric));
    FOREACH_METRIC (other, ~metrics)
        if (side->differences[other].finding != FINDING_UNKNOWN)
            page_element(page, "p", "%s", comparison_verdict(words, comparison, side, other));
    fputs("</div>\n", page->out);
}

static void write_remark(void *page, const char *text, Style style) {
    page_element(page, style == STYLE_PLAIN ? "p class=\"empty\"" : "p class=\"caution\"", "%s",
                 text);
}

static void write_verdicts(Page *page, const Comparison *comparison, MetricSet metrics) {
    fputs("<section id=\"verdict\">\n<h2>Verdict</h2>\n", page->out);
    FOREACH_ARRAY (side, comparison->sides + 1, comparison->count - 1)
        write_verdict(page, comparison, side, metrics);
    comparison_list_remarks(comparison, write_remark, page);

    fputs("</section>\n", page->out);
}

/* A judged cell is recognised by its end, as in "(+5.0%, worse)". */
static const char *classify(const char *text) {
    return text_matches("*[( ]worse)", text)    ? "bad"
           : text_matches("*[( ]better)", text) ? "good"
                                                : "";
}

static void write_table(void *page, const char *title, const TextTable *table) {
    page_classified_table(page, title, table, classify);
}

static void write_chart(Page *page, const Comparison *comparison) {
    size_t lines = 0;

    fputs("<section id=\"distribution\">\n<h2>Distribution</h2>\n", page->out);
    FOREACH_ARRAY (side, comparison->sides, comparison->count) {
        if (isnan(side->percentiles_ms[0]))
            continue;
        if (!lines++)
            page_begin_percentiles(page);
        page_percentiles(page, (char[]){side->letter, '\0'}, side - comparison->sides,
                         side->percentiles_ms, PERCENTILES);
    }
    if (lines)
        page_end_percentiles(page);
    FOREACH_ARRAY (side, comparison->sides, comparison->count)
        if (isnan(side->percentiles_ms[0]))
            page_element(page, "p class=\"empty\"", "%c has no frame times to draw.", side->letter);
    fputs("</section>\n", page->out);
}

static int write_comparison(const Comparison *comparison, MetricSet chosen, FILE *out,
                            Reason *why) {
    const char *name = comparison->runs->head.info.title, *other = NULL;
    char title[2 * PROCESS_NAME_SIZE + 16];
    bool has_third = false;
    Page page;

    FOREACH_ARRAY (run, comparison->runs, comparison->run_count)
        if (strcmp(run->head.info.title, name) != 0) {
            other = other ?: run->head.info.title;
            has_third |= strcmp(run->head.info.title, other) != 0;
        }
    FORMAT(title, "%s%s%s", name, other ? " and " : "", has_third ? "others" : other ?: "");

    page_begin(&page, out, "comparison", title);
    write_sides(&page, comparison);
    fputs("</header>\n<main>\n", out);
    write_verdicts(&page, comparison, comparison_metrics(comparison, chosen));
    write_chart(&page, comparison);
    fputs("<section id=\"tables\" class=\"compared\">\n<h2>Side by side</h2>\n", out);
    comparison_list_tables(comparison, write_table, &page);
    fputs("</section>\n", out);
    return page_end(&page, why);
}

static int read_again(Comparison *again, const Comparison *comparison, const Part *part,
                      Progress *progress, Reason *why) {
    const char *paths[COMPARED_RUNS_MAX];
    size_t sizes[SIDES_MAX];

    for (size_t i = 0; i < comparison->run_count; i++)
        paths[i] = comparison->runs[i].head.path;
    for (size_t i = 0; i < comparison->count; i++)
        sizes[i] = comparison->sides[i].count;
    return comparison_read(again, paths, sizes, comparison->count, part, progress, why);
}

int html_save_comparison(const Comparison *comparison, MetricSet chosen, const Part *part,
                         const char *name, Progress *progress, Reason *why) {
    _cleanup_(destination_clear) Destination destination = {};
    _cleanup_(comparison_clear) Comparison again = {};

    if (part->without_names && !comparison->runs->head.without_names) {
        if (read_again(&again, comparison, part, progress, why) < 0)
            return -ECANCELED;
        comparison = &again;
    }
    return destination_create(&destination, name, HTML_BEGINNING, why)
               ?: write_comparison(comparison, chosen, destination.out, why)
               ?: destination_finish(&destination, why);
}
