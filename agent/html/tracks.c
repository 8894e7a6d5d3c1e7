/* SPDX-License-Identifier: MIT */
/* Writes the tracks once, for all graphs to show.
 *
 * A line's attribute data-readings has MEAN,LENGTH,PAUSE,LEAST,MOST for each step, in records as
 * graph.c writes them. Times are hundredths of a second, and PAUSE is the time since the previous
 * step or the capture's start. The fields at the end are left out if the length is that of the
 * previous step, there is no pause, and the step is a single reading. */
#include "agent/report/tracks.h"

#include <inttypes.h>

#include "agent/html/sections.h"

/* A merged step takes about this many bytes. */
#define STEP_BYTES 20

/* These limits keep the length of a step from overflowing, whatever times a file has. */
#define STEP_MAX_NS 0x1p54
#define DOUBLINGS_MAX 8

/* assets/tracks.js has the same number. */
#define TICK_NS (10 * NS_PER_MS)

typedef struct TrackSource {
    const Track *track;
    bool is_default;
    int64_t start_ns;
    int64_t step_ns; /* the first length of step to try if not every reading fits */
} TrackSource;

static void write_readings(FILE *out, const TrackSource *source, const TrackLine *line,
                           int64_t step_ns) {
    int decimals = source->track->decimals;
    int64_t last_end = 0, last_length = 0;

    for (size_t i = 0; i < line->count;) {
        TrackStep step = track_line_step(line, &i, step_ns);
        int64_t start = (step.span.start_ns - source->start_ns) / TICK_NS,
                end = (step.span.end_ns - source->start_ns) / TICK_NS;
        bool has_range = step.least < step.most, has_pause = has_range || start != last_end;

        fprintf(out, " %.*f", decimals, step.mean);
        if (has_pause || end - start != last_length)
            fprintf(out, ",%" PRId64, end - start);
        if (has_pause)
            fprintf(out, ",%" PRId64, start - last_end);
        if (has_range)
            fprintf(out, ",%.*f,%.*f", decimals, step.least, decimals, step.most);
        last_end = end;
        last_length = end - start;
    }
}

static bool write_track(Page *page, unsigned coarseness, const void *data) {
    const TrackSource *source = data;
    const Track *track = source->track;
    int64_t step_ns = coarseness ? source->step_ns << MIN(coarseness - 1, DOUBLINGS_MAX) : 0;
    char merged[48] = "";

    if (coarseness)
        FORMAT(merged, ", in steps of %.0f s", fmax((double)step_ns / NS_PER_S, 1));
    fprintf(page->out,
            "<div data-name=\"%s\" data-title=\"%s%s\" data-unit=\"%s\" data-decimals=\"%d\" "
            "data-top=\"%g\"%s>\n",
            track->name, track->title, merged, track->unit, track->decimals, track->top,
            source->is_default ? " data-default" : "");
    FOREACH_ARRAY (line, track->lines, track->line_count) {
        fputs("<span", page->out);
        write_pen(page, line->pen);
        fputs(" data-readings=\"", page->out);
        write_readings(page->out, source, line, step_ns);
        page_name(page, "\">", line->name, "</span>\n");
    }
    fputs("</div>\n", page->out);
    return true;
}

/* Returns the length of step with which the lines of @track take about @budget bytes. */
static int64_t guess_step_ns(const Track *track, size_t budget) {
    double length_ns = 0;

    FOREACH_ARRAY (line, track->lines, track->line_count)
        length_ns += (double)(line->points[line->count - 1].time_ns - line->points->time_ns);
    return (int64_t)fmin(length_ns * STEP_BYTES / (double)budget, STEP_MAX_NS);
}

void write_tracks(Page *page, const Capture *capture) {
    _cleanup_(tracks_clear) Tracks tracks;
    size_t count = 0;

    page->out_of_memory |= tracks_build(&tracks, capture) < 0;
    FOREACH_ARRAY (track, tracks.items, TRACKS)
        count += track->line_count > 0;

    size_t budget = TRACKS_BYTES / MAX(count, TRACKS / 2);
    fputs("<div id=\"tracks\" hidden>\n", page->out);
    if (tracks.absence)
        write_absence(page, TRACKS_TITLE, tracks.absence);
    FOREACH_ARRAY (track, tracks.items, tracks.absence ? 0 : TRACKS)
        if (!track->line_count)
            write_absence(page, track->name, track->absence);
        else
            page_fit(page, budget, write_track,
                     &(TrackSource){track, track < tracks.items + DEFAULT_TRACKS,
                                    capture->head.info.start_ns, guess_step_ns(track, budget)});
    fputs("</div>\n", page->out);
}
