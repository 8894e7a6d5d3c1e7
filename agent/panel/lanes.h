/* SPDX-License-Identifier: MIT */
/* A timeline on the time axis of a graph: a lane for each thread, with its tasks and its calls, and
 * one for each queue. */
#pragma once

#include "agent/panel/graph.h"
#include "agent/panel/timeline.h"

typedef struct Lanes {
    GtkWidget *card, *captions[SUBJECTS], *area, *legend;
    const Graph *graph;
    const Timeline *timeline; /* borrowed, or NULL */
    Tally in_view[SUBJECTS];
} Lanes;

/* @lanes must stay for as long as its card. */
void lanes_init(Lanes *lanes, Graph *graph);

/* @timeline is that of the graph's capture. The card is hidden if it is empty or NULL. */
void lanes_show(Lanes *lanes, const Timeline *timeline);

/* For when the graph's view has changed. */
void lanes_follow(Lanes *lanes);
