/* SPDX-License-Identifier: MIT */
/* The drawing code that all graphs share: the theme's colours, a scale from zero, ticks and
 * flags. */
#pragma once

#include "agent/panel/widgets.h"
#include "agent/report/layers.h"

/* This many pixels below the plot are kept for the labels of ticks. */
#define CHART_BOTTOM 22

/* A Chart lasts for one drawing. */
typedef struct Chart {
    GtkWidget *area;
    cairo_t *cairo;
    int left, top, width, height; /* the plot within the area */

    GdkRGBA ink, paper, accent, alarm, warning;
    double top_value;
    double flagged_to; /* where the last flag ends */
} Chart;

/* Call this after setting the area, the context and the plot's rectangle. */
void chart_begin(Chart *chart);

void chart_use(const Chart *chart, GdkRGBA colour, float opacity);
void chart_fill(const Chart *chart, double x, double y, double width, double height);

/* Takes the pen's colour for the present theme, and its dashes. */
void chart_use_pen(const Chart *chart, const Pen *pen, float opacity);

/* Adds a level stretch at @value to the path, joined to the one before if that ends at @left. */
void chart_add_level(const Chart *chart, double left, double right, double value);

/* Draws a small triangle whose tip is at @x and @y. */
void chart_draw_marker(const Chart *chart, double x, double y);

/* The first rounds up to 1, 2, 5, 10 and so on. The second returns the decimals that multiples of
 * such a step need. */
double chart_round_step(double least);
int chart_decimals(double step);

/* Draws a scale that reaches @most. A value beyond the scale is drawn at its top. */
void chart_draw_scale(Chart *chart, double most, const char *unit);
double chart_y_of(const Chart *chart, double value);

/* Draws one line of a scale, with @text beside it. */
void chart_draw_rule(const Chart *chart, double value, const char *text);

void chart_draw_tick(const Chart *chart, double x, const char *text);

/* Draws a line down from @top, with as much of @text beside it as fits. Flags must be drawn from
 * left to right. @next_x is where the next one stands, or INFINITY. */
void chart_draw_flag(Chart *chart, double x, double next_x, double top, const char *text);
