/* SPDX-License-Identifier: MIT */
/* The machine code of OpenCL kernels that run on the CPU. PoCL makes a library of each, for each
 * size of work-group, and that is not the program's binary. */
#pragma once

#include "daemon/helpers/unwind/core/space.h"
#include "daemon/protocol/outbox.h"

typedef struct Listings {
    size_t regions_seen, lines;
} Listings;

/* Writes the rows of those that have been mapped since the last time. */
void listings_catch_up(Listings *listings, const Space *space, Outbox *outbox);
