/* SPDX-License-Identifier: MIT */
/* Which build of the program runs, and of its drivers: what a history has to tell apart. */
#pragma once

#include "daemon/helpers/unwind/stacks.h"
#include "daemon/protocol/outbox.h"

typedef struct Builds {
    size_t modules_seen;
    const Module *vulkan_driver; /* whose device the program uses, once that is known */
} Builds;

/* Writes the rows of the modules that are new, and of the drivers that have proved dormant. */
void builds_catch_up(Builds *builds, const Stacks *stacks, Outbox *outbox);
