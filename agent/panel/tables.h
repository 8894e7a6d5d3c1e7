/* SPDX-License-Identifier: MIT */
/* Tables of text as grids, and the summary of a capture's compute calls. */
#pragma once

#include "agent/panel/widgets.h"

#include "agent/report/table.h"

/* It appends to the box that is its data. */
TableHandler tables_append;
