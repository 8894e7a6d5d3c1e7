/* SPDX-License-Identifier: MIT */
/* Tells key presses from repeats among X11's core events, which do not mark a repeat, and without
 * knowing the keys.
 *
 * The server repeats only the key that was pressed last: once after a delay, and then at a fixed
 * interval. Each repeat comes with a release of the same time, unless the program has turned that
 * off or takes no releases. Then only the rhythm tells, once a held key has shown it.
 *
 * An event that could be either counts as a press. A repeat takes the same way through the program,
 * so its latency is as true, whereas a press that is left out is lost. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All times are the server's, in milliseconds, and wrap around. */
typedef struct Repeats {
    bool has_press, was_repeat;
    uint32_t press_ms;   /* the latest press or repeat */
    bool has_release;    /* a key has been released since then, */
    uint32_t release_ms; /* last at this time */
    bool come_with_releases;
    uint32_t gaps_ms[2]; /* the times between the latest three presses, the newest first */
    unsigned unreleased; /* how many presses in a row have followed no release */
    uint32_t delay_ms, interval_ms; /* 0 until they are known */
} Repeats;

void repeats_take_release(Repeats *repeats, uint32_t time_ms);

/* Returns whether the event is a press of a key that was up. */
bool repeats_take_press(Repeats *repeats, uint32_t time_ms);
