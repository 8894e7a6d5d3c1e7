/* SPDX-License-Identifier: MIT */
/* The flame graph shows where the time went in a span, or in some of its frames, with callers above
 * their callees. The part of a box in which threads waited is striped. */
#pragma once

#include "agent/panel/widgets.h"

#include "agent/analysis/call-tree.h"

typedef struct Flame {
    GtkWidget *card, *title, *choice, *time_choice, *caption, *area, *legend, *left_out;
    const Capture *capture; /* borrowed, or NULL */
    Selection selection;
    FrameChoice frames;  /* the user's choice */
    bool only_running;   /* likewise */
    ThreadIndex threads; /* of the capture, once a graph has been built */
    Crew crew;
    const SurfaceSummary *crew_surface; /* or NULL while there is no crew */
    unsigned timer;
    CallTree tree;
    char *summary;
    double weight;
    double from, width; /* the weight that is in view */
} Flame;

/* @flame must live as long as its card. */
void flame_init(Flame *flame);

/* Shows the samples of @selection a moment after the last of several calls, so that zooming stays
 * quick. Unless the selection has FRAMES_ALL, the user can choose between all, slow and fast
 * frames. */
void flame_show(Flame *flame, const Capture *capture, const Selection *selection,
                const char *title);
void flame_clear(Flame *flame);
