/* SPDX-License-Identifier: MIT */
/* Draws a timeline on the time axis of a graph. Each thread has a lane with its tasks and calls,
 * and each queue has one with its commands. */
#pragma once

#include "agent/panel/graph.h"
#include "agent/panel/timeline.h"

typedef struct Lanes {
    GtkWidget *card, *captions[SUBJECTS], *area, *legend;
    const Graph *graph;
    const Timeline *timeline; /* borrowed, or NULL */
    Tally in_view[SUBJECTS];
} Lanes;

/* @lanes must live as long as its card. */
void lanes_init(Lanes *lanes, Graph *graph);

/* @timeline must be that of the graph's capture. The card is hidden if it is empty or NULL. */
void lanes_show(Lanes *lanes, const Timeline *timeline);

/* Call this when the graph's view has changed. */
void lanes_follow(Lanes *lanes);
