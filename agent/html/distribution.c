/* SPDX-License-Identifier: MIT */
/* How each graph's frame times are spread: in bins, and by percentile. */
#include <math.h>

#include "agent/analysis/digest.h"
#include "agent/html/sections.h"

#define OCTAVES 32
#define OCTAVES_BELOW_MS 14
#define SLOTS_PER_OCTAVE 4096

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

static size_t slot_of(double time_ms) {
    double octave = fmin(fmax(log2(time_ms) + OCTAVES_BELOW_MS, 0), OCTAVES);

    return (size_t)(octave * SLOTS_PER_OCTAVE);
}

/* Sorting the frames once more would take a third of a large report's time. So they are counted in
 * slots, and a percentile is the longest frame of its slot: at most 0.02% too long. */
static void write_percentiles(Page *page, const Capture *capture, const SurfaceSummary *surface) {
    _cleanup_(freep) double *times = surface_frame_times_ms(surface, capture);
    _cleanup_(freep) Bin *slots = calloc(slot_of(INFINITY) + 1, sizeof(*slots));
    double percentiles[DIGEST_PERCENTILES];
    size_t found = 0, frames = 0;

    page->out_of_memory |= !times || !slots;
    if (!times || !slots)
        return;
    FOREACH_ARRAY (time, times, surface->series->count)
        if (!isnan(*time)) {
            Bin *slot = &slots[slot_of(*time)];

            slot->frames++;
            slot->to_ms = MAX(slot->to_ms, *time);
        }
    for (const Bin *slot = slots; found < DIGEST_PERCENTILES; slot++)
        for (frames += slot->frames;
             found < DIGEST_PERCENTILES &&
             frames * DIGEST_PERCENTILES >= (found + 1) * surface->stats.timed;)
            percentiles[found++] = slot->to_ms;

    page_begin_percentiles(page);
    page_percentiles(page, "Frame time", 0, percentiles, DIGEST_PERCENTILES);
    page_end_percentiles(page);
}

void section_distribution(Page *page, const Summary *summary) {
    if (explain_no_graph(page, summary))
        return;

    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count) {
        char title[REPORT_WORDS_SIZE];

        if (!has_graph(summary, surface))
            continue;
        report_series_title(title, surface->series);
        if (summary->surface_count > 1)
            page_element(page, "h3", "%s", title);
        fputs("<div class=\"pair\">\n", page->out);
        write_bins(page, &surface->stats);
        write_percentiles(page, summary->capture, surface);
        fputs("</div>\n", page->out);
    }
}
