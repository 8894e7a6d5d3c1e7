/* SPDX-License-Identifier: MIT */
/* The `frames` format has a row for each present and a column for each per-frame figure. */
#include <inttypes.h>
#include <math.h>

#include "agent/export/writers.h"

/* The JSON does not go through cJSON, whose doubles would round the nanoseconds after 104 days of
 * uptime. */
static void write_row(const Series *series, size_t frame, bool json, FILE *out) {
    fprintf(out,
            json ? "{\"surface\":%" PRId64 ",\"frame\":%zu,\"time_ns\":%" PRId64
                 : "%" PRId64 ",%zu,%" PRId64,
            series->id, series->skipped + frame, series->presents[frame].time_ns);
    FOREACH_FRAME_FIGURE (figure) {
        double value = series_figure(series, figure, frame);

        fputc(',', out);
        if (json)
            fprintf(out, "\"%s\":%s", frame_figure_infos[figure].key, isnan(value) ? "null" : "");
        if (!isnan(value))
            fprintf(out, "%.6f", value);
    }
    fputs(json ? "}\n" : "\n", out);
}

int export_frames(const Capture *capture, bool json, FILE *out, Reason *why) {
    if (!json) {
        fputs("surface,frame,time_ns", out);
        FOREACH_FRAME_FIGURE (figure)
            fprintf(out, ",%s", frame_figure_infos[figure].key);
        fputc('\n', out);
    }
    FOREACH_ARRAY (series, capture->series, capture->series_count)
        for (size_t i = 0; i < series->count; i++)
            write_row(series, i, json, out);
    return 0;
}
