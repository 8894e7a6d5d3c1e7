/* SPDX-License-Identifier: MIT */
/* Draws the layers of a graph, and lets the user choose among them. report/layers.h explains what
 * they are. */
#pragma once

#include "agent/panel/chart.h"
#include "agent/panel/legend.h"

/* A column is what the graph draws side by side: one frame, or the frames of one pixel. */
typedef struct Column {
    double left, right;
    CurveStep step;
    double values[LAYERS]; /* NAN for a layer that is not shown */
} Column;

typedef struct LayerView {
    GtkWidget *legend;
    ShowChoices choices;
    GtkWidget *area;  /* the graph's */
    unsigned present; /* a bit for each layer that the surface has, as in `choices` */
} LayerView;

/* @view must live as long as its widgets. */
void layer_view_init(LayerView *view, GtkWidget *area);

/* Offers the layers of @surface, which may be NULL. */
void layer_view_show(LayerView *view, const SurfaceSummary *surface);

bool layer_view_is_stacked(const LayerView *view);

/* Sets the values of @column from its frames. Returns the highest of its lines, or 0. */
double layer_view_measure(const LayerView *view, const Series *series, Column *column);

void layers_draw_stack(const Chart *chart, const Column *column);

/* Draws the lines, and the markers below the time axis. */
void layers_draw_overlays(const Chart *chart, const Column *columns, size_t count);
