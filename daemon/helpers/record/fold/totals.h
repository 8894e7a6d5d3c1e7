/* SPDX-License-Identifier: MIT */
/* Adds up rows of the table `minutes` in memory, for the totals that SQL alone cannot work out. */
#pragma once

#include "daemon/helpers/record/fold/compactor.h"

/* A step takes this many rows from the table that fills fastest, and at most twice as many from
 * any. */
#define STEP_ROWS 2000
#define STEP_ROWS_MAX 4000

#define NS_PER_MINUTE (60 * NS_PER_S)

/* A Total is what one subject has gathered in its current minute. */
typedef struct Total {
    const char *kind, *scope;
    int64_t subject;

    int64_t last_ns; /* carried over from minute to minute, and from step to step */
    int64_t minute, count, measured;
    double total_ns, most_ns, bytes, measured_bytes;
    bool bounded;
} Total;

typedef struct Totals {
    const Compactor *compactor;
    void *tree;
} Totals;

/* Returns the subject's total for the minute of @time_ns. The texts must outlive @totals. If memory
 * runs out, it fails the writer and returns NULL. */
Total *totals_get(Totals *totals, const char *kind, int64_t subject, const char *scope,
                  int64_t time_ns);

/* Writes the totals and frees them. */
void totals_finish(Totals *totals);

/* Returns the column `last` of the subject's latest minute, or 0. */
int64_t totals_read_last(const Compactor *compactor, const char *kind, int64_t subject,
                         const char *scope);

/* These fold the frames, or the commands of the calls, up to the rowid @last_row. */
void frames_add_up(const Compactor *compactor, int64_t last_row);
void commands_add_up(const Compactor *compactor, int64_t last_row);
