/* SPDX-License-Identifier: MIT */
/* Makes the keys of a legend, and the check buttons that choose what a graph shows. */
#pragma once

#include "agent/panel/widgets.h"
#include "agent/report/layers.h"

/* Adds a key to the row @legend: a sample of @pen in @style, and a label, which it returns. */
GtkWidget *legend_add(GtkWidget *legend, const Pen *pen, LayerStyle style, const char *text);

/* ShowChoices has a bit for each thing that can be shown. The bits outlast the buttons, so what the
 * user chose can hold for the next capture too. */
typedef struct ShowChoices {
    GtkWidget *box;
    unsigned bits;
    void (*changed)(void *data);
    void *data;
} ShowChoices;

/* Adds a check button for @bits, or a line with the reason @absence unless that is NULL. */
void show_choices_add(ShowChoices *choices, unsigned bits, const char *title, const char *absence);
