/* SPDX-License-Identifier: MIT */
/* Writes the sections Figures and Distribution: tiles for the first surface and the process, a
 * table of all surfaces, and each graph's histogram and percentiles. */
#include <math.h>

#include "agent/html/sections.h"
#include "agent/report/figures.h"

#define SURFACES_SHOWN 24

static void write_tiles(Page *page, const FigureList *figures, const char *title_end) {
    fputs("<dl class=\"tiles\">\n", page->out);
    FOREACH_ARRAY (tile, figures->items, figures->count)
        fprintf(page->out,
                "<div class=\"card\"><dt>%s%s</dt><dd><b>%s</b> %s<small>%s</small></dd></div>\n",
                tile->info.title, title_end, tile->number[0] ? tile->number : "-",
                tile->number[0] ? tile->info.unit : "", tile->remark);
    fputs("</dl>\n", page->out);
}

static void write_surfaces(Page *page, const Summary *summary) {
    _cleanup_(table_clear) TextTable table = {"lrrrrrr"};
    size_t shown = MIN(summary->surface_count, SURFACES_SHOWN);

    table_add_heading(&table, "SURFACE FRAMES AVERAGE P50 P95 P99 LONGEST");
    FOREACH_ARRAY (surface, summary->surfaces, shown) {

        char title[SERIES_WORDS_SIZE];

        words_for_series(title, surface->series);
        table_add(&table, "%s", title);
        table_add(&table, "%zu", series_frames(surface->series));
        FOREACH_ARRAY (time, surface->stats.statistics, STATISTICS)
            table_add(&table, isnan(*time) ? "-" : "%.2f ms", *time);
    }
    page_table(page, "Surfaces and domains; the figures above are those of the first", &table);
    page_more(page, summary->surface_count - shown, "surfaces and domains");
}

void section_figures(Page *page, const Summary *summary) {
    bool has_frames = summary->surface_count && frame_stats_have_average(&summary->surfaces->stats);
    char title[FIGURE_TEXT_SIZE];
    FigureList figures;

    figures_list(&figures, summary, has_frames ? summary->surfaces : NULL, SHOWN_ON_PAGE);
    write_tiles(page, &figures, "");
    if (has_frames && figures_list_without_freezes(&figures, title, summary->surfaces)) {
        page_element(page, "p class=\"aside\"", "%s:", title);
        write_tiles(page, &figures, " without freezes");
    }
    if (has_frames) {
        page_begin_facts(page, "Per frame");
        figures_tell_statistics(summary->surfaces, page_fact, page);
        fputs("</dl>\n", page->out);
    }
    if (summary->surface_count > 1)
        write_surfaces(page, summary);
}

static void write_bins(Page *page, const FrameStats *stats) {
    int decimals = stats->bins[0].to_ms < 0.1 ? 3 : 2;

    page_begin_table(page, NULL, ">MILLISECONDS >FRAMES SHARE");
    FOREACH_ARRAY (bin, stats->bins, stats->bin_count) {
        fprintf(page->out, "<tr><td class=\"r\">%.*f to %.*f</td><td class=\"r\">%zu</td>",
                decimals, bin->from_ms, decimals, bin->to_ms, bin->frames);
        page_bar(page, (double)bin->frames / (double)stats->fullest_bin);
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
