/* SPDX-License-Identifier: MIT */
/* Writes reports and comparisons as HTML pages that load nothing from elsewhere. docs/html.md says
 * what they hold. */
#pragma once

#include "agent/analysis/comparison.h"

/* destination_create() tells gfxmon's pages from all other files by this pattern. */
#define HTML_BEGINNING "^<!DOCTYPE html>\n([^\n]*\n){0,9}<meta name=\"generator\" content=\"gfxmon "

/* This is an ExportWriter that ignores @json. The caller checks @out for errors. */
int html_write_report(const Capture *capture, bool json, FILE *out, Reason *why);

/* Writes a comparison's page to the file @name, or to standard output for "-". If @part asks for no
 * names and @comparison has them, the captures are read again. @progress may be NULL. */
int html_save_comparison(const Comparison *comparison, MetricSet chosen, const Part *part,
                         const char *name, Progress *progress, Reason *why);
