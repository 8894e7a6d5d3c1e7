/* SPDX-License-Identifier: MIT */
#include "agent/analysis/picks.h"

/* A reading describes the second before its time, and may come a little late. */
#define READING_COVERS_NS (5 * NS_PER_S / 4)

/* A rival's use of a CPU rose by this many percent, by twice as much as any other's, and by
 * this part of the rise of everything else. */
#define RIVAL_RISE_MIN 20
#define RIVAL_PART_MIN 0.3

double picks_mean(const Picks *picks, ReadingPoints readings, double absent) {
    double total = 0, count = 0;

    FOREACH_ARRAY (pick, picks->items, picks->count) {
        size_t i = SORTED_FIND(readings.points, readings.count, stretch_middle_ns(*pick));
        double value = i < readings.count && readings.points[i].time_ns - stretch_middle_ns(*pick) <
                                                 READING_COVERS_NS
                           ? readings.points[i].value
                           : absent;

        total += isnan(value) ? 0 : value;
        count += !isnan(value);
    }
    return count > 0 ? total / count : absent;
}

double picks_reading(const Picks *picks, const Capture *capture, ReadingKind kind) {
    return picks_mean(picks, points_of(readings_find(&capture->readings, kind)), NAN);
}

double picks_gpu_reading(const Picks *picks, const Capture *capture, GpuFigure figure) {
    const UsedGpu *busiest = capture->gpus.list;

    FOREACH_ARRAY (gpu, capture->gpus.list, capture->gpus.count)
        if (gpu->figures[FIGURE_LOAD].average > fmax(busiest->figures[FIGURE_LOAD].average, 0))
            busiest = gpu;
    return capture->gpus.count ? picks_mean(picks, busiest->readings[figure], NAN) : NAN;
}

const char *picks_rival(const Picks *picks, const Picks *usual, const Capture *capture) {
    double others = picks_reading(picks, capture, READING_OTHERS_CPU) -
                    fmax(picks_reading(usual, capture, READING_OTHERS_CPU), 0);
    double most = 0, second = 0;
    const char *name = NULL;

    FOREACH_READING_SERIES (rival, &capture->readings, READING_RIVAL_CPU) {
        double rise =
            picks_mean(picks, points_of(rival), 0) - picks_mean(usual, points_of(rival), 0);

        second = fmax(second, fmin(rise, most));
        if (rise > most) {
            most = rise;
            name = rival->subject;
        }
    }
    return most >= fmax(fmax(RIVAL_RISE_MIN, 2 * second), others * RIVAL_PART_MIN) ? name : NULL;
}
