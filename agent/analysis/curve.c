/* SPDX-License-Identifier: MIT */
#include "agent/analysis/curve.h"

size_t curve_find(const Series *series, int64_t time_ns) {
    return SORTED_FIND(series->presents, series->count, time_ns);
}

void curve_thin(const Series *series, const bool *omitted, int64_t from_ns, int64_t to_ns,
                CurveStep *steps, size_t count) {
    size_t frame = curve_find(series, from_ns);

    for (size_t i = 0; i < count; i++) {
        size_t end =
            curve_find(series, from_ns + (int64_t)((__int128)(to_ns - from_ns) * (i + 1) / count));
        CurveStep step = {frame, end, .min_ms = INFINITY, .max_ms = -1};

        for (; frame < end; frame++) {
            double time = frame_time_ms(&series->presents[frame]);

            if (isnan(time) || (omitted && omitted[frame]))
                continue;
            if (time > step.max_ms) {
                step.max_ms = time;
                step.worst = frame;
            }
            step.min_ms = MIN(step.min_ms, time);
            step.mean_ms += time;
            step.count++;
        }
        step.mean_ms /= (double)MAX(step.count, 1);
        steps[i] = step;
    }
}
