/* SPDX-License-Identifier: MIT */
#include "agent/analysis/screens.h"

#include <string.h>

/* If all of the points have been folded, only their average is left. */
static double longest_held(const ReadingSeries *periods) {
    double best = reading_average(periods);
    size_t start = 0, best_length = 0;

    for (size_t i = 0; i < periods->count; i++) {
        if (periods->points[i].value != periods->points[start].value)
            start = i;
        if (i + 1 - start > best_length) {
            best_length = i + 1 - start;
            best = periods->points[i].value;
        }
    }
    return best;
}

static int compare_names(const void *a, const void *b) {
    return strverscmp(((const ScreenSummary *)a)->name, ((const ScreenSummary *)b)->name);
}

Screens screens_summarize(const Capture *capture) {
    const Readings *readings = &capture->readings;
    Screens screens = {};

    FOREACH_READING_SERIES (periods, readings, READING_REFRESH_PERIOD)
        if (periods->least > 0 && screens.count < SCREENS_SUMMARIZED)
            screens.list[screens.count++] = (ScreenSummary){
                .name = periods->subject,
                .period_ms = longest_held(periods),
                .shortest_ms = periods->least,
                .longest_ms = periods->most,
                .is_variable = readings_find_beside(readings, READING_VARIABLE_REFRESH, periods),
                .updates = readings_find_beside(readings, READING_SCREEN_UPDATES, periods),
            };
    qsort(screens.list, screens.count, sizeof(*screens.list), compare_names);
    return screens;
}
