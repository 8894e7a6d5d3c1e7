/* SPDX-License-Identifier: MIT */
/* Frame times over time. Only what is in view is drawn, a column for each pixel. */
#pragma once

#include "agent/panel/widgets.h"

#include "agent/analysis/curve.h"
#include "agent/analysis/hitches.h"

/* Beside the plot, in pixels. */
#define GRAPH_LEFT 52
#define GRAPH_RIGHT 8

/* At these heights it shows the time only, or that and the marks. */
#define GRAPH_AXIS_HEIGHT 30
#define GRAPH_MARKED_AXIS_HEIGHT 40

#define NO_FRAME SIZE_MAX

typedef struct Graph {
    GtkWidget *area;
    const Capture *capture;    /* borrowed, or NULL */
    const Series *series;      /* borrowed; an empty one if there is none */
    const Hitches *hitches;    /* likewise */
    double typical_ms;         /* keeps one long frame from flattening the rest */
    int64_t first_ns, last_ns; /* how far the view can go */
    int64_t from_ns, to_ns;

    /* For one that zooms and pans. */
    GtkWidget *caption, *stutter_buttons;
    double pointer_x; /* or negative */
    int64_t drag_from_ns;
    size_t selected;             /* a frame, or NO_FRAME */
    void (*changed)(void *data); /* the view, or the selection */
    void *data;
} Graph;

/* @graph must stay until graph_clear(), and its area until then too. */
void graph_init(Graph *graph, int height);
void graph_clear(Graph *graph);

/* Shows @series, which may be NULL, from @first_ns to @last_ns. */
void graph_show(Graph *graph, const Capture *capture, const Series *series, double typical_ms,
                int64_t first_ns, int64_t last_ns);

/* The time at @x, the reverse, and the time that one pixel stands for. */
int64_t graph_time_at(const Graph *graph, double x);
double graph_x_of(const Graph *graph, int64_t time_ns);
double graph_pixel_ns(const Graph *graph);

/* Lets the user zoom, pan and select. Gives the graph with its buttons and its caption.
 * graph-controls.c */
GtkWidget *graph_add_controls(Graph *graph);

/* The wheel and a drag in @widget, which is as wide as the graph, work as they do in that. */
void graph_follow_pointer(Graph *graph, GtkWidget *widget);

void graph_set_view(Graph *graph, int64_t from_ns, int64_t span_ns);

/* It is brought into view. */
void graph_select(Graph *graph, size_t frame);
