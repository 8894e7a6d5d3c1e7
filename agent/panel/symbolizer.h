/* SPDX-License-Identifier: MIT */
/* The Symbolizer offers to put names in the place of a report's addresses. It asks where the debug
 * files are, and runs gfxmon-symbolize in the background. */
#pragma once

#include "agent/capture/capture.h"
#include "agent/panel/panel.h"

typedef struct Symbolizer Symbolizer;

/* @changed is called with @data and the path of each capture that has got names. */
Symbolizer *symbolizer_new(Panel *panel, PathHandler *changed, void *data);

/* Makes a card with the offer, or returns NULL if the capture has no bare addresses. @is_own tells
 * whether they are in the program's own code. The card keeps no pointer to @capture. */
GtkWidget *symbolizer_card_new(Symbolizer *symbolizer, const Capture *capture, bool *is_own);
