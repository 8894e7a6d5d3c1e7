/* SPDX-License-Identifier: MIT */
/* Reads a frame's figures from its row in a log, in the columns of any version of PresentMon. */
#pragma once

#include "agent/import/heading.h"
#include "agent/import/number.h"

/* These columns are no reason to refuse a log, so a cell that is no number gives an impossible
 * time. They have the @notation of the frame times. */
void values_read(LoggedValues *values, const Heading *heading, const Sheet *sheet,
                 Notation notation);
