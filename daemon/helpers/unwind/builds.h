/* SPDX-License-Identifier: MIT */
/* Records which builds of the program and of its drivers are running, so that the history can tell
 * when one has changed. */
#pragma once

#include "daemon/helpers/unwind/stacks.h"
#include "daemon/protocol/outbox.h"

typedef struct Builds {
    size_t modules_seen;
    const Module *vulkan_driver; /* the driver whose device the program uses, once known */
} Builds;

/* Writes the rows of the modules that are new, and of the drivers that have proved dormant. */
void builds_catch_up(Builds *builds, const Stacks *stacks, Outbox *outbox);
