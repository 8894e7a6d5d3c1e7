/* SPDX-License-Identifier: MIT */
/* The records of a user's runs, in a file beside their captures. They outlast those. */
#pragma once

#include "agent/analysis/digest.h"
#include "daemon/common/json.h"

#define HISTORY_FILE "history.db"

/* The oldest go first. */
#define HISTORY_RUNS_MAX 20000

/* The JSON of a run, which is both what is stored and what `history` and `compare` show. */
void json_add_record(cJSON *object, const RunRecord *record);
void json_add_run_figures(cJSON *object, const double *figures, const double *stutters);

/* Adds a per-frame figure as {avg, p50, p95, p99, max}. An absent figure is null, except that
 * frame_ms is always an object. */
void json_add_statistics(cJSON *object, FrameFigure figure, const double statistics[STATISTICS]);

/* It replaces one of the same id. */
int history_store_add(const char *directory, const RunRecord *record, Reason *why);

/* False also if it cannot be read. */
bool history_store_has(const char *directory, const char *id);

/* @ids is an array of strings. */
int history_store_remove(const char *directory, const cJSON *ids, Reason *why);

/* Passes on those of the programs that have @name as a name or as their key, or all for NULL. It is
 * escaped, and in any letter case. A handler fails for want of memory. */
typedef int RecordHandler(void *data, const RunRecord *record);
int history_store_read(const char *directory, const char *name, RecordHandler *handler, void *data,
                       Reason *why);
