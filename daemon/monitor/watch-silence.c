/* SPDX-License-Identifier: MIT */
/* Finds out why a program shows no frame. It may be loading, render off screen, or draw in a way
 * that has no present call. Only evidence tells these apart, and without any the reason names all.
 */
#include "daemon/monitor/watch-private.h"

/* After this long without a frame, a program's other pictures are counted. */
#define PICTURES_DELAY_US (400 * US_PER_MS)

/* Fewer pictures than this may be an icon or a splash screen. */
#define PICTURES_MIN 10

static bool is_silent(const Watch *watch) {
    return !watch->lease.slot->presents && !watch->lease.slot->calls.computing;
}

/* Of the APIs, only GLX lets a program draw into the front buffer. A program without any driver is
 * watched only if someone has attached to it. Once enough pictures are counted, their probes go. */
static bool may_show_pictures(const Watch *watch) {
    const volatile Slot *slot = watch->lease.slot;
    unsigned in_use = watch->request.found_running ? watch->apis : slot->begun;

    return watch->probe_state == PROBES_PLACED && is_silent(watch) && !watch_only_counts(watch) &&
           MAX(slot->driver_pictures, slot->other_pictures) < PICTURES_MIN &&
           (in_use & 1U << API_GLX || watch->request.via == VIA_ATTACH);
}

void watch_advance_silence(Watch *watch) {
    bool was_wanted = watch->pictures_wanted;

    if (may_show_pictures(watch) && !TAKE_AS(watch->timed_pictures, true))
        watch_set_timer(watch, TIMER_PICTURES, PICTURES_DELAY_US);
    watch->pictures_wanted = may_show_pictures(watch) && !watch->timers[TIMER_PICTURES];
    watch->survey_wanted |= watch->pictures_wanted != was_wanted;
}

bool watch_find_unseen_drawing(const Watch *watch, Reason *why) {
    const volatile Slot *slot = watch->lease.slot;
    const SurveyResult *surveyed = &watch->surveyed;

    /* A present that has no probe would send pictures too, so they count only if all are probed. */
    unsigned unprobed = surveyed->apis & ~surveyed->seen_apis & (1U << API_GLX | 1U << API_EGL);

    if (!is_silent(watch))
        return false;
    if (surveyed->unseen.code)
        *why = surveyed->unseen;
    else if (!unprobed && slot->driver_pictures >= PICTURES_MIN)
        reason_set_plain(why, REASON_FRONT_BUFFER);
    else if (!unprobed && !slot->vulkan_can_present && slot->other_pictures >= PICTURES_MIN)
        reason_set_plain(why, REASON_CPU_DRAWING);
    else
        return false;
    return true;
}

void watch_explain_silence(Watch *watch) {
    Reason why;

    reason_set_plain(&why, REASON_NEVER_PRESENTS);
    if (!is_silent(watch) || watch_only_counts(watch))
        return;
    if (watch->surveyed.blind.code)
        watch_end_because(watch, &watch->surveyed.blind);
    else if (watch_find_unseen_drawing(watch, &why) || watch->has_driver)
        watch_log_silence(watch, &why);
}
