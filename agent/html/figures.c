/* SPDX-License-Identifier: MIT */
/* The figures of the surface with most frames and of the process, and a table of all surfaces. */
#include <math.h>

#include "agent/html/sections.h"
#include "agent/report/facts.h"

#define SURFACES_SHOWN 24

typedef struct Tile {
    const char *label;
    double figure;
    const char *unit;      /* or NULL for a count */
    const char *remark;    /* or NULL */
    const char *otherwise; /* why the figure may be NAN; or NULL to leave it out then */
} Tile;

static void write_tiles(Page *page, const Tile *tiles, size_t count) {
    FOREACH_ARRAY (tile, tiles, count) {
        double figure = tile->figure;
        const char *remark = isnan(figure) ? tile->otherwise : tile->remark;

        if (isnan(figure) && !remark)
            continue;
        fprintf(page->out, "<div class=\"card\"><dt>%s</dt><dd>", tile->label);
        if (isnan(figure))
            fputs("<b>-</b>", page->out);
        else
            fprintf(page->out, "<b>%.*f</b> %s",
                    !tile->unit   ? 0
                    : figure < 10 ? 2
                                  : figure < 1000,
                    figure, tile->unit ?: "");
        fprintf(page->out, "<small>%s</small></dd></div>\n", remark ?: "");
    }
}

/* They get a row of their own, directly beneath the figures that they are to be read with. */
static void write_without_freezes(Page *page, const SurfaceSummary *surface) {
    const FrameStats *stats = &surface->without_freezes;
    const Tile rates[] = {
        {"Average without freezes", stats->average_fps, "fps"},
        {"1% low without freezes", stats->low_1_fps, "fps", "mean of the slowest"},
        {"0.1% low without freezes", stats->low_01_fps, "fps", "mean of the slowest"},
    };
    char words[FREEZE_WORDS_SIZE];

    words_for_freezes(words, surface);
    fputs("</dl>\n", page->out);
    page_element(page, "p class=\"aside\"", "%s:", words);
    fputs("<dl class=\"tiles\">\n", page->out);
    write_tiles(page, rates, COUNT_OF(rates));
    fputs("</dl>\n<p class=\"aside\">With the freezes:</p>\n<dl class=\"tiles\">\n", page->out);
}

static void write_frame_tiles(Page *page, const Summary *summary, const SurfaceSummary *surface) {
    const FrameStats *stats = &surface->stats;
    const Tile rates[] = {
        {"Average", stats->average_fps, "fps", .otherwise = "too fast to tell"},
        {"1% low", stats->low_1_fps, "fps", "mean of the slowest", "takes over 100 frames"},
        {"MangoHud's 1% low", stats->p99_fps, "fps", "at the percentile"},
        {"0.1% low", stats->low_01_fps, "fps", "mean of the slowest", "takes over 1000 frames"},
    };
    const Tile times[] = {
        {"Frames", (double)series_frames(surface->series)},
        {"Stutters", (double)summary->groups.stutter_count},
        {"Average frame", stats->average_ms, "ms"},
        {"Median frame", stats->p50_ms, "ms"},
        {"99th percentile", stats->p99_ms, "ms"},
        {"Longest frame", stats->max_ms, "ms"},
    };

    write_tiles(page, rates, surface->series->domain ? 0 : COUNT_OF(rates));
    if (surface->freezes)
        write_without_freezes(page, surface);
    write_tiles(page, times, COUNT_OF(times));
}

static void write_surfaces(Page *page, const Summary *summary) {
    _cleanup_(table_clear) TextTable table = {"lrrrrrr"};
    size_t shown = MIN(summary->surface_count, SURFACES_SHOWN);

    table_add_heading(&table, "SURFACE FRAMES AVERAGE P50 P95 P99 LONGEST");
    FOREACH_ARRAY (surface, summary->surfaces, shown) {
        const FrameStats *stats = &surface->stats;
        const double times[] = {stats->average_ms, stats->p50_ms, stats->p95_ms, stats->p99_ms,
                                stats->max_ms};
        char title[SERIES_WORDS_SIZE];

        words_for_series(title, surface->series);
        table_add(&table, "%s", title);
        table_add(&table, "%zu", series_frames(surface->series));
        FOREACH_ARRAY (time, times, COUNT_OF(times))
            table_add(&table, isnan(*time) ? "-" : "%.2f ms", *time);
    }
    page_table(page, "Surfaces and domains; the frames above are those of the first", &table);
    page_more(page, summary->surface_count - shown, "surfaces and domains");
}

void section_figures(Page *page, const Summary *summary) {
    const DeviceTime *kernels = &summary->compute.all_kernels;
    int64_t launches = summary->capture->head.launches;
    bool has_frames = summary->surface_count && frame_stats_have_average(&summary->surfaces->stats);
    const Tile tiles[] = {
        {"Duration", has_frames ? NAN : summary->duration_s, "s"},
        {"Kernel launches", launches ? (double)launches : NAN},
        {"Kernel time", launches ? kernels->total_ns / NS_PER_MS : NAN, "ms",
         kernels->timing == TIMING_DEVICE ? "on the device" : "at most"},
        {"CPU", summary->cpu_percent, "%", "of one core"},
        {"Memory", summary->peak_memory_mb, "MiB", "at most"},
    };

    fputs("<dl class=\"tiles\">\n", page->out);
    if (has_frames)
        write_frame_tiles(page, summary, summary->surfaces);
    write_tiles(page, tiles, COUNT_OF(tiles));
    fputs("</dl>\n", page->out);
    if (summary->surface_count > 1)
        write_surfaces(page, summary);
}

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
