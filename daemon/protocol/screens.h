/* SPDX-License-Identifier: MIT */
/* What the daemon tells a recorder about the screens, once a second. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "include/screens.h"

#define SCREENS_MAX 8

typedef struct ScreenReading {
    char name[SCREEN_NAME_SIZE];
    uint32_t period_ns;
    bool is_variable;

    /* This is 0 if the server did not flip. The picture may have changed all the same, because Xorg
     * can copy a window straight to the screen. */
    float flips_per_s;
} ScreenReading;

typedef struct ScreenReadings {
    int64_t time_ns; /* the end of the second */
    uint32_t count;
    ScreenReading list[SCREENS_MAX];
} ScreenReadings;
