/* SPDX-License-Identifier: MIT */
/* Reports and comparisons as pages that stand alone. docs/html.md says what they hold. Whoever
 * opened @out checks it for errors. */
#pragma once

#include "agent/analysis/comparison.h"

/* What tells gfxmon's pages from all others, for destination_create(). */
#define HTML_BEGINNING "^<!DOCTYPE html>\n([^\n]*\n){0,9}<meta name=\"generator\" content=\"gfxmon "

/* An ExportFormat's `write`, which does not heed @json. */
int html_write_report(const Capture *capture, bool json, FILE *out, Reason *why);

/* Writes that page to the file @name, or for "-" to standard output. If @part is without names and
 * @comparison is not, it reads the captures again. @progress may be NULL. */
int html_save_comparison(const Comparison *comparison, MetricSet chosen, const Part *part,
                         const char *name, Progress *progress, Reason *why);
