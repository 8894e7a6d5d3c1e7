/* SPDX-License-Identifier: MIT */
/* Puts the history into sentences and tables, which the terminal and the window share, and into
 * JSON. */
#pragma once

#include "agent/history/history.h"
#include "agent/report/json.h"
#include "agent/report/table.h"

#define HISTORY_WORDS_SIZE 2048

/* Lists what changed since the baseline, such as "driver Mesa 22.3.6 → Mesa 23.0.1", if anything
 * did. */
const char *history_changes(char out[HISTORY_WORDS_SIZE], const PastRun *run);

/* Writes a sentence such as "game has run 14% slower since the driver changed (first seen on
 * 2026-03-03: driver A → B).", or nothing if there is no regression. */
const char *history_regression(char out[HISTORY_WORDS_SIZE], const PastRun *run);

/* Writes the program's name, with its key if another program has the same name. */
const char *history_program_title(char out[HISTORY_WORDS_SIZE], const PastRun *run);

/* Writes whole sentences on what the run's figures lack, if they lack anything. */
const char *history_caveats(char out[HISTORY_WORDS_SIZE], const PastRun *run);

/* These are the figures that a table of one program's runs has columns for. */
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

/* The first writes a table of runs for each program, and the second one table with each program's
 * last run. */
void history_write_runs(const History *history, FILE *out);
void history_write_programs(const History *history, FILE *out);

cJSON *json_of_history(const History *history);
