/* SPDX-License-Identifier: MIT */
/* Finds the user's captures, and the one that a word on the command line means. */
#pragma once

#include "agent/capture/catalog.h"

/* Asks the daemon for its places if one runs, and has it write everything up to now first. */
void places_find(Places *places);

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
 * capture that fits. */
int finder_match(CaptureFinder *finder, const char *word, CaptureMatch *match, Reason *why);
void finder_clear(CaptureFinder *finder);

/* The same for one word. It tells of a surprising choice on standard error. */
int finder_resolve(const char *word, char path[PATH_MAX], Reason *why);
