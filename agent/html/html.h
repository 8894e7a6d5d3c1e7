/* SPDX-License-Identifier: MIT */
/* Reports and comparisons as pages that stand alone. docs/html.md says what they hold. Whoever
 * opened @out checks it for errors. */
#pragma once

#include "agent/analysis/comparison.h"

/* An ExportFormat's `write`, which does not heed @json. */
int html_write_report(const Capture *capture, bool json, FILE *out, Reason *why);

/* The same, for whoever has the summary already. */
int html_write_summary(const Summary *summary, FILE *out, Reason *why);

int html_write_comparison(const Comparison *comparison, Metric metric, FILE *out, Reason *why);
