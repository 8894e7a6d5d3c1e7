/* SPDX-License-Identifier: MIT */
/* How each graph's frame times are spread: in bins, and by percentile. */
#include "agent/html/sections.h"

static void write_bins(Page *page, const FrameStats *stats) {
    int decimals = stats->bins[0].to_ms < 0.1 ? 3 : 2;
    size_t most = 1;

    FOREACH_ARRAY (bin, stats->bins, stats->bin_count)
        most = MAX(most, bin->frames);

    page_begin_table(page, NULL, ">MILLISECONDS >FRAMES SHARE");
    FOREACH_ARRAY (bin, stats->bins, stats->bin_count) {
        fprintf(page->out, "<tr><td class=\"r\">%.*f to %.*f</td><td class=\"r\">%zu</td>",
                decimals, bin->from_ms, decimals, bin->to_ms, bin->frames);
        page_bar(page, (double)bin->frames / (double)most);
    }
    page_end_table(page);
}

void section_distribution(Page *page, const Summary *summary) {
    if (explain_no_graph(page, summary))
        return;

    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count) {
        char title[SERIES_WORDS_SIZE];

        if (!has_graph(summary, surface))
            continue;
        words_for_series(title, surface->series);
        if (summary->surface_count > 1)
            page_element(page, "h3", "%s", title);
        fputs("<div class=\"pair\">\n", page->out);
        write_bins(page, &surface->stats);
        page_begin_percentiles(page);
        page_percentiles(page, "Frame time", 0, surface->stats.percentiles_ms, PERCENTILES);
        page_end_percentiles(page);
        fputs("</div>\n", page->out);
    }
}
