/* SPDX-License-Identifier: MIT */
/* Puts a run's figures into words, ready for the text report, the HTML page or the window to lay
 * out. All titles, units and reasons for absence come from the tables of figures. */
#pragma once

#include "agent/analysis/figures.h"
#include "agent/report/facts.h"

#define FIGURE_TEXT_SIZE 96

typedef struct FigureWords {
    RunFigureInfo info;
    char number[FIGURE_TEXT_SIZE]; /* such as "59.9", or empty if the figure is absent */
    char value[FIGURE_TEXT_SIZE];  /* the number with its unit */
    const char *remark;            /* the figure's detail, why it is absent, or "" */
} FigureWords;

typedef struct FigureList {
    FigureWords items[RUN_FIGURES];
    size_t count;
} FigureList;

/* Writes a value with the figure's unit, such as "59.9 fps", or "-" for NAN. */
const char *words_for_value(char out[FIGURE_TEXT_SIZE], const RunFigureInfo *info, double value);

/* Passes on one figure as a fact, such as "1% low" and "48.2 fps (mean of the slowest)". @surface
 * may be NULL unless it is a figure of frames. */
void figure_tell(RunFigure figure, double value, const SurfaceSummary *surface,
                 FactHandler *handler, void *data);

/* Lists the figures that apply to a run and have at least the prominence @least. Those of frames
 * describe @surface, which may be NULL. */
void figures_list(FigureList *list, const Summary *summary, const SurfaceSummary *surface,
                  Prominence least);

/* Lists the main frame rates of @surface as they would be without its freezes. Returns their title,
 * such as "Without 2 freezes of 4.5 s in all", or NULL if it had no freeze. */
const char *figures_list_without_freezes(FigureList *list, char title[FIGURE_TEXT_SIZE],
                                         const SurfaceSummary *surface);

/* Passes on as facts the statistics of each per-frame figure, and then the rest. */
void figures_tell_statistics(const SurfaceSummary *surface, FactHandler *handler, void *data);

/* The rest is how many frames were displayed, which figures cover only some, and why the others are
 * absent. */
void figures_tell_the_rest(const SurfaceSummary *surface, FactHandler *handler, void *data);
