/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/frames/repeats.h"

#include <stdlib.h>
#include <sys/param.h>

/* The server's timer keeps its rhythm this well. */
#define JITTER_MS 3

/* Desktops offer no longer delay, and no longer interval that anyone uses. */
#define DELAY_MAX_MS 2000
#define INTERVAL_MAX_MS 110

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

/* A held key shows itself by a long gap and then two equal short ones, all without a release. */
static void learn_rhythm(Repeats *repeats, uint32_t gap_ms) {
    uint32_t interval_ms = MIN(gap_ms, repeats->gaps_ms[0]), delay_ms = repeats->gaps_ms[1];

    if (repeats->unreleased >= 3 && gap_ms <= INTERVAL_MAX_MS &&
        is_near(gap_ms, repeats->gaps_ms[0]) && delay_ms > 3 * gap_ms && delay_ms <= DELAY_MAX_MS) {
        repeats->interval_ms = interval_ms;
        repeats->delay_ms = delay_ms;
    }
    repeats->gaps_ms[1] = repeats->gaps_ms[0];
    repeats->gaps_ms[0] = gap_ms;
}

/* A repeat can be late. The key that has been released meanwhile need not be the one that repeats.
 */
static bool keeps_rhythm(const Repeats *repeats, uint32_t gap_ms) {
    uint32_t interval_ms = repeats->interval_ms;

    if (!repeats->was_repeat)
        return is_near(gap_ms, repeats->delay_ms) ||
               (repeats->unreleased && is_near(gap_ms, interval_ms));
    return is_near(gap_ms, interval_ms) ||
           (repeats->unreleased && gap_ms > interval_ms && gap_ms < 2 * interval_ms);
}

bool repeats_take_press(Repeats *repeats, uint32_t time_ms) {
    uint32_t gap_ms = repeats->has_press ? time_ms - repeats->press_ms : UINT32_MAX;
    bool has_own_release = repeats->has_release && repeats->release_ms == time_ms;

    if (!gap_ms || is_old(repeats, time_ms))
        return false;

    repeats->come_with_releases |= has_own_release;
    repeats->unreleased = repeats->has_release ? 0 : repeats->unreleased + 1;
    learn_rhythm(repeats, gap_ms);
    repeats->was_repeat =
        repeats->come_with_releases ? has_own_release : keeps_rhythm(repeats, gap_ms);
    repeats->has_press = true;
    repeats->press_ms = time_ms;
    repeats->has_release = false;
    return !repeats->was_repeat;
}
