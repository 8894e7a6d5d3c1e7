/* SPDX-License-Identifier: MIT */
/* A program's tasks on the time axis of a graph: a lane for each thread, with what is nested below
 * what it is in. */
#pragma once

#include "agent/panel/graph.h"

#define LANES_MAX 16

typedef struct Lane {
    uint32_t tid;
    int first_row, nested_rows;
    bool has_overlapped; /* those have a row below the others */
} Lane;

typedef struct Lanes {
    GtkWidget *card, *caption, *area;
    const Graph *graph;
    Lane lanes[LANES_MAX];
    size_t count;
    int rows;
    bool has_more_threads;
} Lanes;

/* @lanes must stay for as long as its card. */
void lanes_init(Lanes *lanes, const Graph *graph);

/* Takes the tasks of the graph's capture. The card is hidden if there are none. */
void lanes_load(Lanes *lanes);

/* For when the graph's view has changed. */
void lanes_follow(Lanes *lanes);
