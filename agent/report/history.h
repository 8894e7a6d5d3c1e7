/* SPDX-License-Identifier: MIT */
/* A history for people, and as JSON. */
#pragma once

#include "agent/history/history.h"
#include "agent/report/json.h"
#include "agent/report/table.h"

#define HISTORY_WORDS_SIZE 2048

/* Such as "driver Mesa 22.3.6 → Mesa 23.0.1", or empty. */
const char *history_changes(char out[HISTORY_WORDS_SIZE], const PastRun *run);

/* Such as "game has run 14% slower since the driver changed (first seen on 2026-03-03: driver A →
 * B).", or empty. */
const char *history_regression(char out[HISTORY_WORDS_SIZE], const PastRun *run);

/* The program's name, with its key if another has the same name. */
const char *history_program_title(char out[HISTORY_WORDS_SIZE], const PastRun *run);

/* Whole sentences on what the run's figures lack, or empty. */
const char *history_caveats(char out[HISTORY_WORDS_SIZE], const PastRun *run);

/* The figures that a table of one program's runs has columns for. */
typedef struct HistoryColumns {
    unsigned count;
    RunFigure figures[RUN_FIGURES];
} HistoryColumns;

/* Chooses the columns for the program whose last run is @last: those of frames if any of its runs
 * drew, and otherwise those of kernels. */
HistoryColumns history_columns(const PastRun *last);

/* These give the text of a cell: one figure of a run, and its capture's name. */

const char *history_figure(char out[HISTORY_WORDS_SIZE], const PastRun *run, RunFigure figure);
const char *history_capture(const PastRun *run);

/* Each run of each program, and the last of each program. */
void history_write_runs(const History *history, FILE *out);
void history_write_programs(const History *history, FILE *out);

cJSON *json_of_history(const History *history);
