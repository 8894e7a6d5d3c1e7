/* SPDX-License-Identifier: MIT */
/* Finds the directories with the user's captures, and the capture that a word on the command line
 * refers to. */
#pragma once

#include "agent/capture/catalog.h"

/* If a daemon is running, this asks it for its directories, and waits until it has written out
 * everything that it has recorded so far. */
void places_find(Places *places);

/* The capture that a word refers to. */
typedef struct CaptureMatch {
    char path[PATH_MAX];
    Reason doubt;       /* has a code if the user may have meant another capture */
    bool is_surprising; /* the other is more than an older capture of that name or pid */
} CaptureMatch;

/* A finder reads the list of captures once for any number of words. Initialise it with zeros. */
typedef struct CaptureFinder {
    Places places;
    Catalog catalog;
    bool has_places, has_catalog;
} CaptureFinder;

/* @word is tried in this order: a path with a slash, an id, "last", a capture file in the working
 * directory, a name that the user gave, a program's name or pid, and a title in any letter case.
 * The newest matching capture is chosen, but a title that several programs have is an error. */
int finder_match(CaptureFinder *finder, const char *word, CaptureMatch *match, Reason *why);
void finder_clear(CaptureFinder *finder);

/* Resolves a single word, and warns on standard error if the match is surprising. */
int finder_resolve(const char *word, char path[PATH_MAX], Reason *why);
