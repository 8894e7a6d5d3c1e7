/* SPDX-License-Identifier: MIT */
/* The `frames` format has a row for each present and a column for each per-frame figure. */
#include <inttypes.h>
#include <math.h>

#include "agent/analysis/frames.h"
#include "agent/export/writers.h"

int export_frames(const Capture *capture, bool json, FILE *out, Reason *why) {
    if (!json)
        fputs("surface,frame,time_ns,frame_ms\n", out);

    FOREACH_ARRAY (series, capture->series, capture->series_count) {
        _cleanup_(freep) double *times = frame_times_ms(capture, series);

        if (!times)
            return reason_out_of_memory(why);

        for (size_t i = 0; i < series->count; i++) {
            char time[32];

            if (isnan(times[i]))
                COPY_STRING(time, json ? "null" : "");
            else
                FORMAT(time, "%.6f", times[i]);

            /* Not through cJSON, whose doubles would round nanoseconds after 104 days of uptime. */
            fprintf(out,
                    json ? "{\"surface\":%" PRId64 ",\"frame\":%zu,\"time_ns\":%" PRId64
                           ",\"frame_ms\":%s}\n"
                         : "%" PRId64 ",%zu,%" PRId64 ",%s\n",
                    series->id, series->skipped + i, series->presents[i].time_ns, time);
        }
    }
    return 0;
}
