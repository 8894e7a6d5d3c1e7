/* SPDX-License-Identifier: MIT */
/* Keeps a capture within its size: the oldest detail becomes totals per minute, and new rows take
 * its pages. That happens within the writer's transaction, so whenever the recorder ends, each row
 * is either there or in a total. */
#pragma once

#include "daemon/common/capture/writer.h"
#include "daemon/helpers/record/frames/judge.h"

typedef struct Compactor {
    Writer *writer;
    int64_t start_ns; /* of minute 0 */
    uint64_t bytes_max;
    Judge *judge; /* which has seen the rows; without one no frame is part of a pause */

    uint64_t checked_at; /* Writer.rows */
    int64_t detail_ns;   /* no row after this has been folded; 0 before the first */
} Compactor;

/* Call it after each event or packet of rows. It folds about as much as has been added, a few
 * thousand rows at a time. */
void compactor_make_room(Compactor *compactor);
