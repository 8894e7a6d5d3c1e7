/* SPDX-License-Identifier: MIT */
/* Tells a watch's recorder about the screens once a second, for as long as the program draws. */
#include <string.h>

#include "daemon/monitor/watch-private.h"
#include "daemon/screens/flip-counter.h"

/* Returns whether the program has drawn since the previous call. */
static bool take_drawing(Watch *watch) {
    const volatile Slot *slot = watch->lease.slot;
    uint64_t presents = slot->presents;

    return slot->calls.draws && TAKE_AS(watch->screens.presents, presents) != presents;
}

static void note_absence(Watch *watch, const Reason *why) {
    if (strcmp(watch->screens.note.message, why->message) == 0)
        return;
    watch->screens.note = *why;
    recording_add_note(&watch->recording, why);
}

static bool keep_counting(Watch *watch) {
    Reason why;

    if (flip_counter_keep_running(watch->services->flip_counter, &why) < 0) {
        note_absence(watch, &why);
        return false;
    }
    watch_set_timer(watch, TIMER_SCREENS, US_PER_S);
    return true;
}

void watch_advance_screens(Watch *watch) {
    if (!watch->timers[TIMER_SCREENS] && !watch_has_ended(watch) && take_drawing(watch))
        keep_counting(watch);
}

void watch_read_screens(Watch *watch) {
    ScreenReadings readings = {clock_ns(CLOCK_MONOTONIC)};
    Viewer *viewer = &watch->screens.viewer;
    Screen screens[SCREENS_MAX];
    Reason why;

    if (!take_drawing(watch) || !keep_counting(watch)) {
        *viewer = (Viewer){};
        return;
    }

    /* At the first look the counter may only just have started, so an empty list means nothing. */
    bool is_first = !viewer->time_ns;
    size_t count = flip_counter_list(watch->services->flip_counter, watch->thread, screens);
    if (viewer_look(viewer, watch->request.owner, screens, count, &readings, &why) < 0 && !is_first)
        note_absence(watch, &why);
    if (readings.count)
        recording_add_screens(&watch->recording, &readings);
}
