/* SPDX-License-Identifier: MIT */
/* A user's captures and log entries are in two places: with the system's daemon, and in the user's
 * own state directory, which private daemons use. */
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

/* Sets the default places. A running daemon may use others, which places_find() asks it for. */
void places_init(Places *places);

/* A private daemon keeps its state and its log in the user's own state directory. */
void private_state_directory(char out[PATH_MAX]);
void private_capture_directory(char out[PATH_MAX]);
void private_log_path(char out[PATH_MAX]);

/* Returns whether @path is in a directory where gfxmon keeps any user's captures. If @path is a
 * symbolic link, its own location counts, not its target's. */
bool places_contain(const char *path);
