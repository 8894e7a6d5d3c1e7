/* SPDX-License-Identifier: MIT */
/* A flame graph of the samples in a span of time, with callers above what they call. */
#pragma once

#include "agent/panel/widgets.h"

#include "agent/analysis/call-tree.h"

typedef struct Flame {
    GtkWidget *card, *title, *caption, *area;
    const Capture *capture; /* borrowed, or NULL */
    Span span;
    unsigned timer;
    CallTree tree;
    char *summary;
    double weight;
    double from, width; /* the weight that is in view */
} Flame;

/* @flame must stay for as long as its card. */
void flame_init(Flame *flame);

/* The drawing follows a moment after the last of several calls. */
void flame_show(Flame *flame, const Capture *capture, Span span, const char *title);
void flame_clear(Flame *flame);
