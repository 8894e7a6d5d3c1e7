/* SPDX-License-Identifier: MIT */
/* The figures of a run, such as its average frame rate or its peak memory. One table gives each
 * figure its JSON key, title and unit, and says where it is shown and why it can be absent. The
 * text report, JSON, the HTML page, the window, `compare` and `history` all take their words from
 * that table. To add a figure, give it a name here, and a row and a value in figures.c.
 *
 * Values are kept in arrays that a RunFigure indexes. An absent figure is NAN. */
#pragma once

#include "agent/analysis/summary.h"

typedef enum RunFigure {
    RUN_DURATION,
    RUN_WORKING,
    RUN_AFTER_LAST,
    RUN_DETAIL, /* absent unless older frames were folded into totals */
    RUN_FRAMES,
    RUN_AVERAGE_FPS,
    RUN_LOW_1_FPS,
    RUN_P99_FPS,
    RUN_LOW_01_FPS,
    RUN_AVERAGE_MS, /* this and the next four are in the order of Statistic */
    RUN_P50,
    RUN_P95,
    RUN_P99,
    RUN_MAX,
    RUN_DISPLAYED_FPS,
    RUN_DROPPED,
    RUN_STUTTERS,
    RUN_LOST_MS,
    RUN_OWN_LOST_MS,
    RUN_DIPS_LOST_MS,
    RUN_PAUSES,
    RUN_PAUSED,
    RUN_LAUNCHES,
    RUN_FAILED_COMMANDS,
    RUN_KERNEL_MS,
    RUN_CPU,
    RUN_FRAME_CPU_MS,
    RUN_MEMORY,
    RUN_OTHERS_CPU, /* this and the next two can explain a difference between like runs */
    RUN_CPU_CLOCK,
    RUN_CPU_TEMPERATURE,
    RUN_LOST_EVENTS,

    /* The rest are the statistics of each per-frame figure after the frame time. */
    RUN_MORE_STATISTICS,
    RUN_FIGURES = RUN_MORE_STATISTICS + (FRAME_FIGURE_COUNT - 1) * STATISTICS,
} RunFigure;

/* Returns the first of a per-frame figure's statistics. The others follow it. */
static inline RunFigure run_statistics_of(FrameFigure figure) {
    return figure == FRAME_FIGURE_FRAME_TIME ? RUN_AVERAGE_MS
                                             : RUN_MORE_STATISTICS + (figure - 1) * STATISTICS;
}

/* What a figure describes. A report leaves out the figures whose subject the run lacks. */
typedef enum FigureSubject {
    OF_PROCESS,
    OF_FRAMES,
    OF_RATE, /* the frame rate of a window; a frame domain has frames but no rate */
    OF_KERNELS,
} FigureSubject;

/* Where a figure is shown besides JSON. Each level includes the places of those before it. */
typedef enum Prominence {
    SHOWN_IN_JSON = -1,
    SHOWN_IF_NONZERO, /* in `compare`, if it is above 0 on some side */
    SHOWN_IN_COMPARE,
    SHOWN_ON_PAGE,
    SHOWN_EVERYWHERE, /* also where there is room for only a few, as in the window */
} Prominence;

/* How to combine a figure's values when one run was recorded in several captures. */
typedef enum Joining {
    JOIN_SUM,
    JOIN_MAX,
    JOIN_MIN,
    JOIN_MEAN, /* weighted by duration */
    JOIN_LAST,
} Joining;

#define FIGURE_TITLE_SIZE 64

typedef struct RunFigureInfo {
    const char *key; /* in JSON and the stored history, or NULL if it has no key of its own */
    char title[FIGURE_TITLE_SIZE];
    const char *unit; /* empty for a count */
    int decimals;
    FigureSubject subject;
    Prominence prominence;
    Joining joining;
    const char *detail;              /* words that qualify the value, or NULL */
    const char *absence;             /* why it can be absent although the run has its subject */
    char heading[FIGURE_TITLE_SIZE]; /* of its column in `history`, or empty to have none */
} RunFigureInfo;

RunFigureInfo run_figure_info(RunFigure figure);

/* Sets the frame rates from @stats, which may be NULL, and makes all other figures
 * absent. */
void run_figures_of_rates(double figures[RUN_FIGURES], const FrameStats *stats);

/* Sets the figures of a run, taking those of frames from @surface, which may be NULL. Only
 * digest_read() adds the lost time and the CPU time per frame, which reports do not show. */
void run_figures_compute(double figures[RUN_FIGURES], const Summary *summary,
                         const SurfaceSummary *surface);
