/* SPDX-License-Identifier: MIT */
/* What the text report, the page and the window all say of a capture, in words without a layout. */
#pragma once

#include "agent/analysis/summary.h"
#include "daemon/common/text.h"

/* Passes on where, when and on what it was recorded. */
typedef void FactHandler(void *data, const char *label, const char *text);
void facts_list(const Summary *summary, FactHandler *handler, void *data);

/* Lists the load, memory and sensors of each GPU. */
void gpus_list_facts(const GpuUse *use, FactHandler *handler, void *data);

/* Only the first of those: who started it, and when. */
void facts_list_recording(const Summary *summary, FactHandler *handler, void *data);

/* Likewise when the first pauses and gaps were, and what. Gives how many more there are. */
size_t facts_list_pauses(const Summary *summary, FactHandler *handler, void *data);

/* Likewise the first of `gfxmon mark`. */
size_t facts_list_moments(const Summary *summary, FactHandler *handler, void *data);

/* Such as "crashed with signal 11 (SIGSEGV)" or "exited with status 0"; empty if the program
 * outlived its capture. */
#define EXIT_WORDS_SIZE 96
void words_for_exit(char out[EXIT_WORDS_SIZE], const ProgramExit *exit);

/* Such as "the machine was suspended". */
const char *words_for_gap(const Gap *gap);

/* Such as "Surface 1: vulkan, 800x600, fifo". */
#define SERIES_WORDS_SIZE 640
void words_for_series(char out[SERIES_WORDS_SIZE], const Series *series);

/* Writes a local date and time to the minute, such as "2026-03-03 20:15". */
const char *words_for_start(char out[TEXT_TIME_SIZE], int64_t unix_ns);
