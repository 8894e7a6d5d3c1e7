/* SPDX-License-Identifier: MIT */
/* Why a capture's frames were slow: all of them, or one. */
#pragma once

#include "agent/panel/widgets.h"

#include "agent/analysis/summary.h"

/* The groups of stutters, and the verdict. A group's button calls @show with @data and itself, and
 * has its worst Hitch as the data "hitch". */
GtkWidget *causes_new(const Summary *summary, void *show, void *data);

/* The cause of a @frame of @surface, and the stacks of its threads. Its button calls @dismiss. */
GtkWidget *frame_card_new(const Capture *capture, const SurfaceSummary *surface, size_t frame,
                          void *dismiss, void *data);

/* The hang, with its stacks, and the crash or failure that the program ended with. NULL if it had
 * none of these. */
GtkWidget *ending_card_new(const Summary *summary);
