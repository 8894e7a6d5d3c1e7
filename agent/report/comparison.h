/* SPDX-License-Identifier: MIT */
/* A comparison for people, and as JSON. */
#pragma once

#include "agent/analysis/comparison.h"
#include "agent/report/json.h"
#include "agent/report/style.h"
#include "agent/report/table.h"

extern const Style finding_styles[FINDINGS];

/* Such as "B: 3 runs of vkcube" or "A: before (vkcube)". */
#define SIDE_WORDS_SIZE 640
const char *side_title(char out[SIDE_WORDS_SIZE], const Side *side);

/* Of a side after the first, such as "B is 14.2% slower than A in average frame time, which is
 * beyond the noise of 2.1%." */
const char *comparison_verdict(char out[SIDE_WORDS_SIZE], const Comparison *comparison,
                               const Side *side, Metric metric);

/* Passes on the text of each side's remarks, and whether it tells of the program, and not of a flaw
 * in the recording. */
typedef void RemarkHandler(void *data, const char *text, Style style);
void comparison_list_remarks(const Comparison *comparison, RemarkHandler *handler, void *data);

/* Passes on each table that has rows. A table's columns are a name, and then each side's. */
void comparison_list_tables(const Comparison *comparison, TableHandler *handler, void *data);

/* Here and in the other formats, @chosen is as for comparison_metrics(). */
void comparison_write(const Comparison *comparison, MetricSet chosen, FILE *out);

/* json-comparison.c */
cJSON *json_of_comparison(const Comparison *comparison, MetricSet chosen);
void json_add_difference(cJSON *object, const Difference *difference);
