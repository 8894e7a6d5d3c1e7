/* SPDX-License-Identifier: MIT */
/* The compactor keeps a capture within its size. It folds the oldest rows into totals per minute,
 * and new rows reuse their pages. That happens within the writer's transaction, so however the
 * recorder ends, each row is either still there or counted in a total. */
#pragma once

#include "daemon/common/capture/writer.h"
#include "daemon/helpers/record/frames/judge.h"

typedef struct Compactor {
    Writer *writer;
    int64_t start_ns; /* when minute 0 begins */
    uint64_t bytes_max;
    Judge *judge; /* knows the pauses; if it is NULL, no frame is part of one */

    uint64_t checked_at; /* Writer.rows when the size was last checked */
    int64_t detail_ns;   /* no row after this time has been folded; 0 until any has */
} Compactor;

/* Call this after each event or packet of rows. It folds about as much as has been added, a few
 * thousand rows at a time. */
void compactor_make_room(Compactor *compactor);
