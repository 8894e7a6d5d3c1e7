/* SPDX-License-Identifier: MIT */
/* A Plot draws lines through evenly spaced points, with a legend. The user reads their values with
 * the pointer or the arrow keys. */
#pragma once

#include "agent/panel/widgets.h"

#define PLOT_LINES_MAX 8

/* Each function gets the plot's data and the index of a point. The caller frees any text. */
typedef struct PlotSource {
    double (*value)(void *data, size_t point, size_t line); /* NAN for no value */
    char *(*title)(void *data, size_t point);
    char *(*tick)(void *data, size_t point); /* NULL for no tick at this point */

    /* These two may be NULL. A flag stands before its point, and its text is NULL for none. */
    char *(*flag)(void *data, size_t point);
    void (*activate)(void *data, size_t point);
} PlotSource;

typedef struct Plot {
    GtkWidget *card, *area, *caption, *legend;
    const PlotSource *source;
    void *data;
    const char *hint, *unit;
    int decimals;
    size_t count, cursor; /* @cursor is @count while no point is being read */
    double pointer_x;     /* 0 while the pointer is elsewhere */
    char *lines[PLOT_LINES_MAX];
    size_t line_count;
} Plot;

/* @plot must last as long as the program. @hint is its caption while no point is being read. */
void plot_init(Plot *plot, const char *name, const char *hint, const PlotSource *source,
               void *data);

/* Starts again with @count points and no lines. */
void plot_reset(Plot *plot, size_t count);

/* All lines of a plot must have the same @unit, which is a constant string. */
void plot_add_line(Plot *plot, const char *name, const char *unit, int decimals);
