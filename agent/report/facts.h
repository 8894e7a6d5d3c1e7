/* SPDX-License-Identifier: MIT */
/* A fact is a label with a short text, such as "Machine" and "Linux 6.1, 8 CPUs". The text report,
 * the HTML page and the window get the same facts through a handler, and each lays them out in its
 * own way. */
#pragma once

#include "agent/analysis/summary.h"
#include "daemon/common/text.h"

/* facts_list() passes on where, when and on what the capture was recorded. */
typedef void FactHandler(void *data, const char *label, const char *text);
void facts_list(const Summary *summary, FactHandler *handler, void *data);

/* Lists the load, memory and sensors of each GPU. */
void gpus_list_facts(const GpuUse *use, FactHandler *handler, void *data);

/* Passes on only the first of those facts: who started the program, when, and how it ended. */
void facts_list_recording(const Summary *summary, FactHandler *handler, void *data);

/* These lists can be long, so a report shows only their first items. The JSON has all of them. */
typedef enum FactListKind {
    LIST_PAUSES,
    LIST_MARKS,
    LIST_TASKS,
    LIST_COUNTERS,
    LIST_MACHINE,
} FactListKind;

typedef struct FactList {
    const char *title;
    const char *things; /* as in "3 more marks" */
    size_t count, shown;

    /* Passes on the first @shown items. */
    void (*tell)(const Summary *summary, size_t shown, FactHandler *handler, void *data);
} FactList;

FactList fact_list(const Summary *summary, FactListKind kind);

/* Names a task or a counter with its domain, such as "load (engine)". */
#define ANNOTATION_WORDS_SIZE 1100
void annotations_name(char out[ANNOTATION_WORDS_SIZE], const char *domain, const char *name);

/* words_for_exit() writes words such as "crashed with signal 11 (SIGSEGV)", or nothing if the
 * program outlived its capture. */
#define EXIT_WORDS_SIZE 96
void words_for_exit(char out[EXIT_WORDS_SIZE], const ProgramExit *exit);

/* Returns words such as "the machine was suspended". */
const char *words_for_gap(const Gap *gap);

/* words_for_series() writes a title such as "Surface 1: vulkan, 800x600, fifo". */
#define SERIES_WORDS_SIZE 640
void words_for_series(char out[SERIES_WORDS_SIZE], const Series *series);

/* Writes a local date and time to the minute, such as "2026-03-03 20:15". */
const char *words_for_start(char out[TEXT_TIME_SIZE], int64_t unix_ns);
