/* SPDX-License-Identifier: MIT */
/* A track is a small chart below the frames, on their time axis, of values that were read once a
 * second. Its lines share a unit and a scale. This module sorts a capture's readings into tracks
 * for the HTML page and the window, and merges readings where there is no room for each. */
#pragma once

#include "agent/report/layers.h"

/* Of all the tracks, the first few are shown before the user has chosen. */
#define TRACKS 12
#define DEFAULT_TRACKS 4

typedef struct TrackLine {
    char name[160];
    const Pen *pen;
    const ReadingPoint *points; /* at least one */
    size_t count;
} TrackLine;

typedef struct Track {
    char title[96];   /* with the unit, such as "Memory (MiB)" */
    const char *name; /* such as "Memory" */
    const char *unit; /* as it follows a number, such as " MiB" or "%" */
    int decimals;
    char absence[REASON_MESSAGE_SIZE + 64]; /* why it has no lines; empty if it has some */
    double top;                             /* where its scale ends; that begins at 0 */
    TrackLine lines[LINE_PENS];
    size_t line_count;
} Track;

typedef struct Tracks {
    Track items[TRACKS];
    const char *absence;    /* why no track has a line, or NULL if some has */
    ReadingPoints cpu, rss; /* worked out from the capture's usage */
} Tracks;

#define TRACKS_TITLE "Sensors and memory"

/* The tracks borrow @capture. Clear them even if this fails. */
int tracks_build(Tracks *tracks, const Capture *capture);
void tracks_clear(Tracks *tracks);

/* A step stands for one reading, or for several in a row. */
typedef struct TrackStep {
    Span span;
    double least, mean, most;
} TrackStep;

/* Merges as many readings from *@index on as fit into @length_ns, but at least one, and moves
 * *@index past them. */
TrackStep track_line_step(const TrackLine *line, size_t *index, int64_t length_ns);

/* Returns the reading that covers @time_ns, or NAN. */
double track_line_value_at(const TrackLine *line, int64_t time_ns);
