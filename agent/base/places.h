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

/* The default places. A running daemon may have others, which places_find() asks it for. */
void places_init(Places *places);

/* A private daemon keeps its state and its log in the user's own state directory. */
void private_state_directory(char out[PATH_MAX]);
void private_capture_directory(char out[PATH_MAX]);
void private_log_path(char out[PATH_MAX]);

/* Whether @path is in a directory in which gfxmon keeps some user's captures. A link counts where
 * it lies, and not where it leads. */
bool places_contain(const char *path);
