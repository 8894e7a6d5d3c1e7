/* SPDX-License-Identifier: MIT */
/* The flame graph shows the samples in a span of time, or in some of its frames, with callers above
 * their callees. */
#pragma once

#include "agent/panel/widgets.h"

#include "agent/analysis/call-tree.h"

typedef struct Flame {
    GtkWidget *card, *title, *choice, *caption, *area;
    const Capture *capture; /* borrowed, or NULL */
    Selection selection;
    FrameChoice frames; /* the user's choice */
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
