/* SPDX-License-Identifier: MIT */
/* The graph shows frame times over time. It draws only what is in view, with a column for each
 * pixel. */
#pragma once

#include "agent/analysis/dips.h"
#include "agent/panel/layers.h"

/* These are the margins beside the plot, in pixels. */
#define GRAPH_LEFT 52
#define GRAPH_RIGHT 8

/* At these heights the graph is only a time axis, without or with room for marks. */
#define GRAPH_AXIS_HEIGHT 30
#define GRAPH_MARKED_AXIS_HEIGHT 40

#define NO_FRAME SIZE_MAX

typedef struct Graph {
    GtkWidget *area;
    const Capture *capture;    /* borrowed, or NULL */
    const Series *series;      /* borrowed; an empty one if there is none */
    const Hitches *hitches;    /* borrowed, or NULL */
    const Dips *dips;          /* likewise */
    double typical_ms;         /* keeps one long frame from flattening the rest */
    int64_t first_ns, last_ns; /* how far the view can go */
    int64_t from_ns, to_ns;

    /* The remaining members are for a graph that has controls. */
    GtkWidget *caption, *stutter_buttons, *tip;
    LayerView layers;
    double pointer_x; /* negative while the pointer is elsewhere */
    int64_t drag_from_ns;
    size_t selected;             /* a frame, or NO_FRAME */
    void (*changed)(void *data); /* called when the view or the selection changes */
    void (*pointed)(void *data); /* called then too, and when the pointer moves */
    void *data;
} Graph;

/* @graph and its area must live until graph_clear(). */
void graph_init(Graph *graph, int height);
void graph_clear(Graph *graph);

/* Shows @series, which may be NULL, from @first_ns to @last_ns. */
void graph_show(Graph *graph, const Capture *capture, const Series *series, double typical_ms,
                int64_t first_ns, int64_t last_ns);

/* These return the time at @x, the position of a time, and the time that one pixel stands for. */
int64_t graph_time_at(const Graph *graph, double x);
double graph_x_of(const Graph *graph, int64_t time_ns);
double graph_pixel_ns(const Graph *graph);

/* Lets the user zoom, pan and select. Returns a card with the graph, its buttons, caption and
 * legend. A menu has the choice of layers, followed by @more_choices. */
GtkWidget *graph_add_controls(Graph *graph, GtkWidget *more_choices);

/* Returns the time at the pointer, or else that of the selected frame if it is in view, or -1. */
int64_t graph_time_of_interest(const Graph *graph);

/* These make the wheel, and pointing, clicking and dragging, work in @widget as they do in the
 * graph, which must be equally wide. */
void graph_follow_wheel(Graph *graph, GtkWidget *widget);
void graph_follow_pointer(Graph *graph, GtkWidget *widget);

/* Zooms to @span, with some time on each side. */
void graph_show_span(Graph *graph, Span span);

void graph_set_view(Graph *graph, int64_t from_ns, int64_t span_ns);

/* Selects a frame, or NO_FRAME, and brings it into view. */
void graph_select(Graph *graph, size_t frame);
