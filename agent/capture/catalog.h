/* SPDX-License-Identifier: MIT */
/* The list of the user's captures. */
#pragma once

#include "agent/base/places.h"
#include "agent/capture/capture.h"

typedef struct Catalog {
    CaptureHead *heads; /* the oldest first */
    size_t count;
    bool incomplete; /* a directory could not be read */

    /* Of the captures that could not be read, the one that was added last; or empty and 0. */
    char unreadable[PATH_MAX];
    int64_t unreadable_arrival_ns;
} Catalog;

/* Adds the captures in @directory. One that cannot be read is reported on @complaints, if given. */
int catalog_add_directory(Catalog *catalog, const char *directory, FILE *complaints, Reason *why);
int catalog_load(Catalog *catalog, const Places *places, FILE *complaints, Reason *why);
void catalog_clear(Catalog *catalog);

/* Of the captures of @run, the one with most frames and launches, or NULL. */
const CaptureHead *catalog_best_of_run(const Catalog *catalog, const char *run);
