/* SPDX-License-Identifier: MIT */
#include "agent/analysis/curve.h"

#include <math.h>

#include "agent/analysis/frames.h"

int curve_init(Curve *curve, const Capture *capture, const Series *series) {
    double *frame_ms = frame_times_ms(capture, series);

    *curve = (Curve){series->presents, frame_ms, frame_ms ? series->count : 0, series->skipped};
    return frame_ms ? 0 : -ENOMEM;
}

void curve_clear(Curve *curve) {
    free(curve->frame_ms);
    *curve = (Curve){};
}

size_t curve_find(const Curve *curve, int64_t time_ns) {
    return SORTED_FIND(curve->presents, curve->count, time_ns);
}

void curve_thin(const Curve *curve, int64_t from_ns, int64_t to_ns, CurveStep *steps,
                size_t count) {
    size_t frame = curve_find(curve, from_ns);

    for (size_t i = 0; i < count; i++) {
        size_t end =
            curve_find(curve, from_ns + (int64_t)((__int128)(to_ns - from_ns) * (i + 1) / count));
        CurveStep step = {.min_ms = INFINITY, .max_ms = -1};

        for (; frame < end; frame++) {
            double time = curve->frame_ms[frame];

            if (isnan(time))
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
