/* SPDX-License-Identifier: MIT */
/* Where the user's captures and log entries lie: with the system's daemon, and with private ones.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>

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

/* Whether @path is in a directory in which gfxmon keeps some user's captures. A link counts where
 * it lies, and not where it leads. */
bool places_contain(const char *path);
