/* SPDX-License-Identifier: MIT */
/* Draws the tracks that the user has chosen on the time axis of a graph. report/tracks.h explains
 * what they are. */
#pragma once

#include "agent/panel/graph.h"
#include "agent/report/tracks.h"

typedef struct TrackRow {
    const Graph *graph;
    const Track *track; /* NULL unless the row is shown */
    GtkWidget *area, *labels[LINE_PENS];
} TrackRow;

typedef struct TrackView {
    GtkWidget *box;
    ShowChoices choices;
    const Tracks *tracks; /* borrowed, or NULL */
    TrackRow rows[TRACKS];
} TrackView;

/* @view must live as long as its widgets. */
void track_view_init(TrackView *view, Graph *graph);

/* @tracks must be those of the graph's capture, or NULL. */
void track_view_show(TrackView *view, const Tracks *tracks);

/* Call this when the graph's view, its selection or its pointer has changed. */
void track_view_follow(const TrackView *view);
