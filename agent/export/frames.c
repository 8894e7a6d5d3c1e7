/* SPDX-License-Identifier: MIT */
/* The `frames` format has a row for each present and a column for each per-frame figure. */
#include <inttypes.h>
#include <math.h>

#include "agent/export/writers.h"

/* A value is a whole number of millionths, and printing integers is several times as fast. */
static void write_cell(const char *key, double value, bool json, FILE *out) {
    lldiv_t parts =
        lldiv(isnan(value) ? 0 : llround(value * FRAME_FIGURE_SCALE), FRAME_FIGURE_SCALE);

    putc_unlocked(',', out);
    if (json)
        fprintf(out, "\"%s\":%s", key, isnan(value) ? "null" : "");
    if (!isnan(value))
        fprintf(out, "%lld.%06lld", parts.quot, parts.rem);
}

/* The JSON does not go through cJSON, whose doubles would round the nanoseconds after 104 days of
 * uptime. */
static void write_row(const Series *series, size_t frame, bool json, FILE *out) {
    static const char *const fates[][3] = {
        {",\n", ",0\n", ",1\n"},
        {",\"dropped\":null}\n", ",\"dropped\":false}\n", ",\"dropped\":true}\n"}};
    bool is_shown = !isnan(series_figure(series, FRAME_FIGURE_DISPLAYED, frame));

    fprintf(out,
            json ? "{\"surface\":%" PRId64 ",\"frame\":%zu,\"time_ns\":%" PRId64
                 : "%" PRId64 ",%zu,%" PRId64,
            series->id, series->skipped + frame, series->presents[frame].time_ns);
    FOREACH_FRAME_FIGURE (figure)
        write_cell(frame_figure_infos[figure].key, series_figure(series, figure, frame), json, out);
    fputs(fates[json][series->presents[frame].is_dropped ? 2 : is_shown], out);
}

int export_frames(const Capture *capture, bool json, FILE *out, Reason *why) {
    if (!json) {
        fputs("surface,frame,time_ns", out);
        FOREACH_FRAME_FIGURE (figure)
            fprintf(out, ",%s", frame_figure_infos[figure].key);
        fputs(",dropped\n", out);
    }
    FOREACH_ARRAY (series, capture->series, capture->series_count)
        for (size_t i = 0; i < series->count; i++)
            write_row(series, i, json, out);
    return 0;
}
