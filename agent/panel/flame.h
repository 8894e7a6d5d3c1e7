/* SPDX-License-Identifier: MIT */
/* A flame graph of the samples in a span of time, or in some of its frames, with callers above what
 * they call. */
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

/* @flame must stay for as long as its card. */
void flame_init(Flame *flame);

/* The drawing follows a moment after the last of several calls. With @selection's surface, its
 * frames are what the user can choose from, unless they are FRAMES_ALL. */
void flame_show(Flame *flame, const Capture *capture, const Selection *selection,
                const char *title);
void flame_clear(Flame *flame);
