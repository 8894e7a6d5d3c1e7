/* SPDX-License-Identifier: MIT */
/* Writes the section Pace and dips: what set the pace for how much of the run, and the worst dips
 * below it. */
#include "agent/html/sections.h"
#include "agent/report/worst-dips.h"

static void write_shares(Page *page, const Verdict *verdict) {
    static const char *const titles[LIMIT_COUNT] = {
        [LIMIT_UNKNOWN] = "Not known",     [LIMIT_CAP] = "A frame cap",
        [LIMIT_VSYNC] = "Vsync",           [LIMIT_GPU] = "The GPU or the display",
        [LIMIT_CPU] = "A busy thread",     [LIMIT_SCHEDULING] = "Waiting for a CPU",
        [LIMIT_IO] = "Reading or writing",
    };

    page_begin_table(page, NULL, "LIMIT >OF-THE-RUN -");
    FOREACH_ARRAY (share, verdict->shares, verdict->share_count) {
        fprintf(page->out, "<tr><td>%s</td><td class=\"r\">%.0f%%</td>", titles[share->limit],
                100 * share->part);
        page_bar(page, share->part);
    }
    page_end_table(page);
}

static void write_dip(Page *page, const Dips *dips, const ShownDip *shown) {
    page_name(page, "<article class=\"card cause\">\n<h3>", shown->title, "</h3>\n");
    fprintf(page->out,
            "<div class=\"share dip\"><i style=\"width:%.1f%%\"></i></div>\n"
            "<p class=\"aside\">A dip, %.0f ms lost.</p>\n",
            100 * shown->dip->lost_ms / MAX(dips->lost_ms, 1), shown->dip->lost_ms);
    page_element(page, "p", "%s.", shown->sentence);
    write_remedies(page, &shown->remedy);
    fputs("</article>\n", page->out);
}

void section_pace(Page *page, const Summary *summary) {
    const Verdict *verdict = &summary->verdict;
    WorstDips worst;

    if (!verdict->pace.kind) {
        page_element(page, "p class=\"empty\"", "Only a window with frame times has a pace.");
        return;
    }
    page_element(page, "p", "%s", verdict->pace.message);
    if (verdict->share_count > 1)
        write_shares(page, verdict);

    worst_dips_find(&worst, summary, &page->opening->compiles);
    FOREACH_ARRAY (shown, worst.items, worst.count)
        write_dip(page, &summary->dips, shown);
    page_more(page, summary->dips.count - worst.count, "dips");
    if (!worst.count)
        page_element(page, "p class=\"empty\"",
                     "No dip: it never fell clearly below its usual rate for seconds.");
}
