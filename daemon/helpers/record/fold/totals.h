/* SPDX-License-Identifier: MIT */
/* Rows of the table `minutes`, as the files of this folder share them. */
#pragma once

#include "daemon/helpers/record/fold/compactor.h"

/* A step takes so many rows of the table that fills fastest, and at most twice that of any. */
#define STEP_ROWS 2000
#define STEP_ROWS_MAX 4000

#define NS_PER_MINUTE (60 * NS_PER_S)

/* What a subject has gathered in the minute that it was last given. */
typedef struct Total {
    const char *kind, *scope;
    int64_t subject;

    int64_t last_ns; /* this one goes on from minute to minute, and from step to step */
    int64_t minute, count, measured;
    double total_ns, most_ns, bytes, measured_bytes;
    bool bounded;
} Total;

typedef struct Totals {
    const Compactor *compactor;
    void *tree;
} Totals;

/* For the minute of @time_ns. The texts must outlast @totals. If memory runs out, it gives NULL and
 * the writer has failed. */
Total *totals_get(Totals *totals, const char *kind, int64_t subject, const char *scope,
                  int64_t time_ns);

/* Writes and frees them. */
void totals_finish(Totals *totals);

/* The `last` of a subject's latest minute, or 0. */
int64_t totals_read_last(const Compactor *compactor, const char *kind, int64_t subject,
                         const char *scope);

/* These add up the rows up to @last_row: of frames, and the commands of those calls. */
void frames_add_up(const Compactor *compactor, int64_t last_row);
void commands_add_up(const Compactor *compactor, int64_t last_row);
