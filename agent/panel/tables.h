/* SPDX-License-Identifier: MIT */
/* Tables of text as grids, and the summary of a capture's compute calls. */
#pragma once

#include "agent/panel/widgets.h"

#include "agent/analysis/summary.h"
#include "agent/report/table.h"

/* It appends to the box that is its data. */
TableHandler tables_add_one;

/* These append to @box, and keep nothing of @summary. */
void tables_add_advice(GtkWidget *box, const Summary *summary);
void tables_add(GtkWidget *box, const Summary *summary);
