/* SPDX-License-Identifier: MIT */
/* Writes the text of `gfxmon report`. */
#pragma once

#include "agent/analysis/summary.h"

void report_write(const Summary *summary, FILE *out);

/* Writes only the heading and the opening. */
void report_write_brief(const Summary *summary, FILE *out);
