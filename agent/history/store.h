/* SPDX-License-Identifier: MIT */
/* Stores a record of each of a user's runs, as JSON in an SQLite file beside the captures. A record
 * outlasts its capture. */
#pragma once

#include "agent/analysis/digest.h"
#include "daemon/common/json.h"

#define HISTORY_FILE "history.db"

/* Beyond this many runs, the oldest are deleted. */
#define HISTORY_RUNS_MAX 20000

/* These write the JSON of a run, which is both what is stored and what `history` and `compare`
 * show. */
void json_add_record(cJSON *object, const RunRecord *record);
void json_add_run_figures(cJSON *object, const double *figures, const double *stutters);

/* Adds a per-frame figure as {avg, p50, p95, p99, max}. An absent figure is null, except that
 * frame_ms is always an object. */
void json_add_statistics(cJSON *object, FrameFigure figure, const double statistics[STATISTICS]);

/* The record replaces any other with the same id. */
int history_store_add(const char *directory, const RunRecord *record, Reason *why);

/* This also returns false if the history cannot be read. */
bool history_store_has(const char *directory, const char *id);

/* @ids is an array of strings. */
int history_store_remove(const char *directory, const cJSON *ids, Reason *why);

/* history_store_read() passes on the records of the programs whose name, title or key is @name, or
 * all records if that is NULL. The name is escaped, and its letter case is ignored. A handler fails
 * only for lack of memory. */
typedef int RecordHandler(void *data, const RunRecord *record);
int history_store_read(const char *directory, const char *name, RecordHandler *handler, void *data,
                       Reason *why);
