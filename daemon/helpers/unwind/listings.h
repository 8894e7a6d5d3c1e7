/* SPDX-License-Identifier: MIT */
/* Disassembles the OpenCL kernels that run on the CPU. PoCL compiles each kernel into a library for
 * each size of work-group, and that code is not in the OpenCL program's binary. */
#pragma once

#include "daemon/helpers/unwind/core/space.h"
#include "daemon/protocol/outbox.h"

typedef struct Listings {
    size_t regions_seen, lines;
} Listings;

/* Writes the listings of the kernels that have been mapped since the last call. */
void listings_catch_up(Listings *listings, const Space *space, Outbox *outbox);
