/* SPDX-License-Identifier: MIT */
/* The user's captures, and which of them a word on the command line means. */
#pragma once

#include "agent/client/capture.h"
#include "agent/client/places.h"

typedef struct Catalog {
    CaptureHead *heads; /* the oldest first */
    size_t count;
    bool incomplete; /* a directory could not be read */
} Catalog;

/* Adds the captures in @directory. One that cannot be read is reported on @complaints, if given. */
int catalog_add_directory(Catalog *catalog, const char *directory, FILE *complaints, Reason *why);
int catalog_load(Catalog *catalog, const Places *places, FILE *complaints, Reason *why);
void catalog_clear(Catalog *catalog);

/* Of the captures of @run, the one with most frames and launches, or NULL. */
const CaptureHead *catalog_best_of_run(const Catalog *catalog, const char *run);

/* The path of the capture that @word means: "last", an id, a name, a program's name or pid, or a
 * path. */
int catalog_resolve(const char *word, char path[PATH_MAX], Reason *why);

/* Deletes a capture. One that @is_listed among the user's goes even if it is damaged. */
int catalog_remove(const char *path, bool is_listed, Reason *why);
