/* SPDX-License-Identifier: MIT */
/* Writes the text of `gfxmon report`. */
#pragma once

#include "agent/analysis/summary.h"

void report_write(const Summary *summary, FILE *out);
