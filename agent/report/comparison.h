/* SPDX-License-Identifier: MIT */
/* Puts a comparison into sentences and tables, which the terminal, the HTML page and the window
 * share, and into JSON. */
#pragma once

#include "agent/analysis/comparison.h"
#include "agent/report/json.h"
#include "agent/report/style.h"
#include "agent/report/table.h"

extern const Style finding_styles[FINDINGS];

/* side_title() writes a title such as "B: 3 runs of vkcube". */
#define SIDE_WORDS_SIZE 640
const char *side_title(char out[SIDE_WORDS_SIZE], const Side *side);

/* Judges a side after the first, in a sentence such as "B is slower than A: its average frame time
 * is 14.2% longer, beyond the noise of 2.1%." */
const char *comparison_verdict(char out[SIDE_WORDS_SIZE], const Comparison *comparison,
                               const Side *side, Metric metric);

/* A handler gets each remark with a style: bad for a fault of the program, a warning for a flaw in
 * the recording, and plain for the note that the setups are alike. */
typedef void RemarkHandler(void *data, const char *text, Style style);
void comparison_list_remarks(const Comparison *comparison, RemarkHandler *handler, void *data);

/* Passes on each table that has rows. A table has a column of names, and then one for each side. */
void comparison_list_tables(const Comparison *comparison, TableHandler *handler, void *data);

/* Here and in the other formats, @chosen means what it does for comparison_metrics(). */
void comparison_write(const Comparison *comparison, MetricSet chosen, FILE *out);

cJSON *json_of_comparison(const Comparison *comparison, MetricSet chosen);
void json_add_difference(cJSON *object, const Difference *difference);
