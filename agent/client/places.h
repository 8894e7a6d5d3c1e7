/* SPDX-License-Identifier: MIT */
/* Where the user's captures and log entries lie: with the system's daemon, and with private ones.
 */
#pragma once

#include <limits.h>

enum {
    PLACE_SYSTEM,
    PLACE_PRIVATE,
    PLACE_COUNT,
};

typedef struct Places {
    char captures[PLACE_COUNT][PATH_MAX];
    char logs[PLACE_COUNT][PATH_MAX];
} Places;

/* Asks the daemon if one runs, and has it write everything up to now first. */
void places_find(Places *places);
