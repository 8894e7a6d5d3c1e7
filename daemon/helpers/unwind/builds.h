/* SPDX-License-Identifier: MIT */
/* Records which builds of the program and of its drivers are running, so that the history can tell
 * when one has changed. It also has the program's title and its translators recorded. */
#pragma once

#include "daemon/helpers/unwind/identity/title-search.h"
#include "daemon/helpers/unwind/stacks.h"
#include "daemon/protocol/outbox.h"

typedef struct Builds {
    Program program;
    TitleSearch title_search;
    size_t modules_seen, modules_examined;
    const Module *vulkan_driver; /* the driver whose device the program uses, once known */
} Builds;

/* Reads the process's arguments and environment, which are gone once it has ended. */
void builds_init(Builds *builds);

/* Writes the rows of the modules that are new, and of the drivers that have proved dormant. */
void builds_catch_up(Builds *builds, const Stacks *stacks, Outbox *outbox);
