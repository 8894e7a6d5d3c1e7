/* SPDX-License-Identifier: MIT */
#include "agent/analysis/picks.h"

/* A reading describes the second before its time, and may come a little late. */
#define READING_COVERS_NS (5 * NS_PER_S / 4)

/* A rival's use of a CPU rose by this many percent, by twice as much as any other's, and by
 * this part of the rise of everything else. */
#define RIVAL_RISE_MIN 20
#define RIVAL_PART_MIN 0.3

/* Puts the reading of each pick that counts into @values, and returns how many there are. */
static size_t gather(double values[PICKS_MAX], const Picks *picks, ReadingPoints readings,
                     double absent) {
    size_t count = 0;

    FOREACH_ARRAY (pick, picks->items, picks->count) {
        int64_t middle_ns = stretch_middle_ns(*pick);
        size_t i = SORTED_FIND(readings.points, readings.count, middle_ns);
        bool covers =
            i < readings.count && readings.points[i].time_ns - middle_ns < READING_COVERS_NS;

        values[count] = covers ? readings.points[i].value : absent;
        count += !isnan(values[count]);
    }
    return count;
}

double picks_mean(const Picks *picks, ReadingPoints readings, double absent) {
    double values[PICKS_MAX], total = 0;
    size_t count = gather(values, picks, readings, absent);

    for (size_t i = 0; i < count; i++)
        total += values[i];
    return count ? total / (double)count : absent;
}

static double picks_percentile(const Picks *picks, const ReadingSeries *series, size_t percent) {
    double values[PICKS_MAX];
    size_t count = gather(values, picks, points_of(series), 0);

    figures_sort(values, count);
    return count ? percentile(values, count, percent) : 0;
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

/* A rival comes and goes with the picks. So its rise is from the most that it usually takes to what
 * it takes in two thirds of the picks. */
const char *picks_rival(const Picks *picks, const Picks *usual, const Capture *capture) {
    double others = picks_reading(picks, capture, READING_OTHERS_CPU) -
                    fmax(picks_reading(usual, capture, READING_OTHERS_CPU), 0);
    double most = 0, second = 0;
    const char *name = NULL;

    FOREACH_READING_SERIES (rival, &capture->readings, READING_RIVAL_CPU) {
        double rise = picks_percentile(picks, rival, 33) - picks_percentile(usual, rival, 80);

        second = fmax(second, fmin(rise, most));
        if (rise > most) {
            most = rise;
            name = rival->subject;
        }
    }
    return most >= fmax(fmax(RIVAL_RISE_MIN, 2 * second), others * RIVAL_PART_MIN) ? name : NULL;
}
