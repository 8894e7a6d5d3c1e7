/* SPDX-License-Identifier: MIT */
#include "agent/export/comparison.h"

#include <math.h>

#include "agent/html/html.h"
#include "agent/html/page.h"

static void write_sides(Page *page, const Comparison *comparison) {
    fputs("<ul class=\"legend sides\">\n", page->out);
    FOREACH_ARRAY (side, comparison->sides, comparison->count) {
        char tag[32], title[SIDE_WORDS_SIZE];

        FORMAT(tag, "li class=\"side%td\"", side - comparison->sides);
        page_element(page, tag, "%s", comparison_side_title(title, comparison, side));
    }
    fputs("</ul>\n", page->out);
}

static void write_verdict(Page *page, const Comparison *comparison, const Side *side,
                          Metric metric) {
    static const char *const tones[FINDINGS] = {[FINDING_UNKNOWN] = "warning",
                                                [FINDING_NOISE] = "",
                                                [FINDING_WORSE] = "bad",
                                                [FINDING_BETTER] = "good"};
    char words[SIDE_WORDS_SIZE];

    fprintf(page->out, "<div class=\"card verdict %s\">\n",
            tones[side->differences[metric].finding]);
    page_element(page, "p class=\"lead\"", "%s",
                 comparison_verdict(words, comparison, side, metric));
    for (Metric other = 0; other < METRICS; other++)
        if (other != metric && side->differences[other].finding != FINDING_UNKNOWN)
            page_element(page, "p", "%s", comparison_verdict(words, comparison, side, other));
    fputs("</div>\n", page->out);
}

static void write_verdicts(Page *page, const Comparison *comparison, Metric metric) {
    fputs("<section id=\"verdict\">\n<h2>Verdict</h2>\n", page->out);
    FOREACH_ARRAY (side, comparison->sides + 1, comparison->count - 1)
        write_verdict(page, comparison, side, metric);
    FOREACH_ARRAY (side, comparison->sides, comparison->count)
        if (side->figures[RUN_LOST_EVENTS] > 0)
            page_element(page, "p class=\"caution\"",
                         "%c has lost events, so its figures may leave something out.",
                         side_letter(comparison, side));
    if (!comparison->aspects)
        page_element(page, "p class=\"empty\"",
                     "Nothing that is known of the machine, the driver or the build differed.");
    fputs("</section>\n", page->out);
}

/* A judged cell ends as in "(+5.0%, worse)". */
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
        page_percentiles(page, (char[]){side_letter(comparison, side), '\0'},
                         side - comparison->sides, side->percentiles_ms, PERCENTILES);
    }
    if (lines)
        page_end_percentiles(page);
    FOREACH_ARRAY (side, comparison->sides, comparison->count)
        if (isnan(side->percentiles_ms[0]))
            page_element(page, "p class=\"empty\"", "%c has no frame times to draw.",
                         side_letter(comparison, side));
    fputs("</section>\n", page->out);
}

int html_write_comparison(const Comparison *comparison, Metric metric, FILE *out, Reason *why) {
    const char *name = comparison->runs->head.info.name, *other = NULL;
    char title[2 * PROCESS_NAME_SIZE + 16];
    bool has_third = false;
    Page page;

    FOREACH_ARRAY (run, comparison->runs, comparison->run_count)
        if (strcmp(run->head.info.name, name) != 0) {
            other = other ?: run->head.info.name;
            has_third |= strcmp(run->head.info.name, other) != 0;
        }
    FORMAT(title, "%s%s%s", name, other ? " and " : "", has_third ? "others" : other ?: "");

    page_begin(&page, out, "comparison", title);
    write_sides(&page, comparison);
    fputs("</header>\n<main>\n", out);
    write_verdicts(&page, comparison, metric);
    write_chart(&page, comparison);
    fputs("<section id=\"tables\" class=\"compared\">\n<h2>Side by side</h2>\n", out);
    comparison_list_tables(comparison, write_table, &page);
    fputs("</section>\n", out);
    return page_end(&page, why);
}
