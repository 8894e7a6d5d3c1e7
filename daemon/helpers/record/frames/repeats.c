/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/frames/repeats.h"

#include <stdlib.h>

/* The server's timer keeps its rhythm this well. */
#define JITTER_MS 3

/* Desktops offer no longer delay, and no longer interval that anyone uses. */
#define DELAY_MAX_MS 2000
#define INTERVAL_MAX_MS 200

static bool is_near(uint32_t gap_ms, uint32_t known_ms) {
    return known_ms && llabs((int64_t)gap_ms - known_ms) <= JITTER_MS;
}

/* An input method has the program take an event a second time, with its old time. */
static bool is_old(const Repeats *repeats, uint32_t time_ms) {
    return repeats->has_press && repeats->press_ms - time_ms - 1 < DELAY_MAX_MS;
}

void repeats_take_release(Repeats *repeats, uint32_t time_ms) {
    if (is_old(repeats, time_ms))
        return;
    repeats->has_release = true;
    repeats->release_ms = time_ms;
}

/* Three equal gaps without a release are the interval, and a long gap before them is the delay. */
static void learn_rhythm(Repeats *repeats, uint32_t gap_ms) {
    if (repeats->unreleased >= 3 && gap_ms <= INTERVAL_MAX_MS &&
        is_near(gap_ms, repeats->gaps_ms[0]) && is_near(gap_ms, repeats->gaps_ms[1])) {
        if (!repeats->interval_ms || gap_ms < repeats->interval_ms)
            repeats->interval_ms = gap_ms;
        if (repeats->gaps_ms[2] > 3 * gap_ms)
            repeats->delay_ms = repeats->gaps_ms[2];
    }
    repeats->gaps_ms[2] = repeats->gaps_ms[1];
    repeats->gaps_ms[1] = repeats->gaps_ms[0];
    repeats->gaps_ms[0] = gap_ms;
}

/* A repeat can be late, but never early. The margins allow for a rhythm that was learnt from late
 * ones, and for a repeat that was taken for a press. */
static bool can_repeat(const Repeats *repeats, uint32_t gap_ms) {
    uint32_t interval_ms = repeats->interval_ms;

    if (gap_ms > DELAY_MAX_MS || gap_ms < interval_ms * 3 / 4)
        return false;
    return repeats->was_repeat || gap_ms < 2 * interval_ms ||
           gap_ms + interval_ms >= repeats->delay_ms;
}

bool repeats_take_press(Repeats *repeats, uint32_t time_ms) {
    uint32_t gap_ms = repeats->has_press ? time_ms - repeats->press_ms : UINT32_MAX;
    bool follows_release = repeats->has_release && repeats->release_ms != time_ms;

    if (!gap_ms || is_old(repeats, time_ms))
        return false;

    /* The key that has been released need not be the one that repeats. */
    bool is_in_rhythm = is_near(gap_ms, repeats->interval_ms) || is_near(gap_ms, repeats->delay_ms);

    repeats->was_repeat = can_repeat(repeats, gap_ms) && (is_in_rhythm || !follows_release);
    repeats->unreleased = follows_release ? 0 : repeats->unreleased + 1;
    learn_rhythm(repeats, gap_ms);
    repeats->has_press = true;
    repeats->press_ms = time_ms;
    repeats->has_release = false;
    return !repeats->was_repeat;
}
