/* SPDX-License-Identifier: MIT */
/* The summary of a capture's compute calls: the advice, and the report's tables as grids. */
#pragma once

#include "agent/panel/widgets.h"

#include "agent/analysis/summary.h"

/* These append to @box, and keep nothing of @summary. */
void tables_add_advice(GtkWidget *box, const Summary *summary);
void tables_add(GtkWidget *box, const Summary *summary);
