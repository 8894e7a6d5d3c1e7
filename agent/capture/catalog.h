/* SPDX-License-Identifier: MIT */
/* The catalog is the list of the user's captures, with the head of each. */
#pragma once

#include "agent/base/places.h"
#include "agent/capture/capture.h"

typedef struct Catalog {
    CaptureHead *heads; /* the oldest first */
    size_t count;
    bool incomplete; /* a directory could not be read */

    /* These name the most recently added capture that could not be read, if there is one. */
    char unreadable[PATH_MAX];
    int64_t unreadable_arrival_ns;
} Catalog;

/* Adds the captures in @directory. Those that cannot be read are reported on @complaints, unless
 * that is NULL. */
int catalog_add_directory(Catalog *catalog, const char *directory, FILE *complaints, Reason *why);
int catalog_load(Catalog *catalog, const Places *places, FILE *complaints, Reason *why);
void catalog_clear(Catalog *catalog);

/* Returns the capture of @run that has the most frames and launches, or NULL. */
const CaptureHead *catalog_best_of_run(const Catalog *catalog, const char *run);
