/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/frames/pace.h"

#include "daemon/common/clock.h"

#define STEP_NS (250 * NS_PER_MS)

/* The frame rate is taken over the current step and the second before it. */
#define RATE_STEPS 5

void pace_meter_add(PaceMeter *meter, int64_t end_ns, int64_t duration_ns) {
    int64_t number = end_ns / STEP_NS;
    PaceStep *step = &meter->steps[number % PACE_STEPS];

    if (step->number != number)
        *step = (PaceStep){number};
    step->total_ns += duration_ns;
    step->worst_ns = MAX(step->worst_ns, duration_ns);
    step->frames++;
}

void pace_meter_read(const PaceMeter *meter, int64_t now_ns, Pace *busiest, unsigned *most) {
    unsigned frames = 0, recent_frames = 0;
    int64_t recent_ns = 0;
    Pace pace = {};

    FOREACH_ARRAY (step, meter->steps, PACE_STEPS) {
        int64_t age = now_ns / STEP_NS - step->number;

        if (age < 0 || age >= PACE_STEPS)
            continue;
        pace.worst_ms[PACE_STEPS - 1 - age] = (float)step->worst_ns / NS_PER_MS;
        frames += step->frames;
        if (age < RATE_STEPS) {
            recent_frames += step->frames;
            recent_ns += step->total_ns;
        }
    }
    if (recent_ns > 0)
        pace.fps = (float)recent_frames * NS_PER_S / (float)recent_ns;
    if (frames > *most) {
        *most = frames;
        *busiest = pace;
    }
}
