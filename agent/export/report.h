/* SPDX-License-Identifier: MIT */
/* The report for people. */
#pragma once

#include "agent/analysis/summary.h"

void report_write(const Summary *summary, FILE *out);

/* Passes on where, when and on what it was recorded. */
typedef void FactHandler(void *data, const char *label, const char *text);
void report_list_facts(const Summary *summary, FactHandler *handler, void *data);

/* Only the first of those: who started it, and when. */
void report_list_recording(const Summary *summary, FactHandler *handler, void *data);

/* Likewise when the first pauses and gaps were, and what. Gives how many more there are. */
size_t report_list_pauses(const Summary *summary, FactHandler *handler, void *data);

/* Likewise the first of `gfxmon mark`. */
size_t report_list_moments(const Summary *summary, FactHandler *handler, void *data);

/* Such as "the machine was suspended". */
const char *words_for_gap(const Gap *gap);

/* Such as "Surface 1: vulkan, 800x600, fifo". */
#define REPORT_WORDS_SIZE 640
void report_series_title(char out[REPORT_WORDS_SIZE], const Series *series);
