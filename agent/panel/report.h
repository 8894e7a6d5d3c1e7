/* SPDX-License-Identifier: MIT */
/* One capture: its figures, its graph, and the causes of what is selected there. One with compute
 * calls has further views. */
#pragma once

#include "agent/panel/panel.h"

typedef struct Report Report;

/* @buttons stand before the title. */
GtkWidget *report_new(Report **report, Panel *panel, GtkWidget *buttons);

/* @capture is as on the command line. */
void report_open(Report *report, const char *capture);

/* Frees what was read. */
void report_close(Report *report);
