/* SPDX-License-Identifier: MIT */
/* The user's captures, and which of them a word on the command line means. */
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

/* What a word on the command line stands for. */
typedef struct CaptureMatch {
    char path[PATH_MAX];
    Reason doubt;       /* has a code if the user may have meant another capture */
    bool is_surprising; /* and not merely an older one of the same name or pid */
} CaptureMatch;

/* Looks at the user's captures once for any number of words. It begins as zeros. */
typedef struct CaptureFinder {
    Places places;
    Catalog catalog;
    bool has_places, has_catalog;
} CaptureFinder;

/* In this order, @word is a path with a slash, an id, "last", a capture's file in the working
 * directory, a name that the user gave, or a program's name or pid. The last three mean the newest
 * capture that fits. finder.c */
int finder_match(CaptureFinder *finder, const char *word, CaptureMatch *match, Reason *why);
void finder_clear(CaptureFinder *finder);

/* The same for one word. It tells of a surprising choice on standard error. */
int catalog_resolve(const char *word, char path[PATH_MAX], Reason *why);
