/* SPDX-License-Identifier: MIT */
/* Captures side by side: the verdicts, a plot of their frame times, and the tables. */
#pragma once

#include "agent/panel/panel.h"

typedef struct Compare Compare;

/* @buttons stand before the title. */
GtkWidget *compare_new(Compare **compare, Panel *panel, GtkWidget *buttons);

/* Takes over @paths: from two to SIDES_MAX, and NULL. The others are set against the first. */
void compare_open(Compare *compare, char **paths);
