/* SPDX-License-Identifier: MIT */
/* The report for people. */
#pragma once

#include "agent/analysis/summary.h"

void report_write(const Summary *summary, FILE *out);

/* What happened in @gap, such as "events were lost". */
const char *report_gap_words(const Gap *gap);

/* Passes on where, when and on what it was recorded. */
typedef void FactHandler(void *data, const char *label, const char *text);
void report_list_facts(const Summary *summary, FactHandler *handler, void *data);

/* Such as "vulkan, 800x600, fifo". */
#define REPORT_WORDS_SIZE 128
void report_surface_words(char out[REPORT_WORDS_SIZE], const Series *series);
