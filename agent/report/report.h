/* SPDX-License-Identifier: MIT */
/* The report for people, as text. */
#pragma once

#include "agent/analysis/summary.h"

void report_write(const Summary *summary, FILE *out);
