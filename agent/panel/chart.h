/* SPDX-License-Identifier: MIT */
/* What every graph is drawn with: the theme's colours, a scale from zero, ticks and flags. */
#pragma once

#include "agent/panel/widgets.h"

/* Below the plot, for the texts of ticks. */
#define CHART_BOTTOM 22

/* It lasts for one drawing. */
typedef struct Chart {
    GtkWidget *area;
    cairo_t *cairo;
    int left, top, width, height; /* of the plot */

    GdkRGBA ink, accent, alarm, warning;
    double top_value;
    double flagged_to; /* where the last flag ends */
} Chart;

/* Once the first members are set. */
void chart_begin(Chart *chart);

void chart_use(const Chart *chart, GdkRGBA colour, float opacity);
void chart_fill(const Chart *chart, double x, double y, double width, double height);

/* The next of 1, 2, 5, 10 and so on, and the decimals that its multiples have. */
double chart_round_step(double least);
int chart_decimals(double step);

/* Draws a scale that reaches @most. A value beyond the scale is at its top. */
void chart_draw_scale(Chart *chart, double most, const char *unit);
double chart_y_of(const Chart *chart, double value);

void chart_draw_tick(const Chart *chart, double x, const char *text);

/* A line down from @top, with as much of @text beside it as there is room for. Flags are drawn from
 * left to right, and @next_x is where the next one stands, or INFINITY. */
void chart_draw_flag(Chart *chart, double x, double next_x, double top, const char *text);
