/* SPDX-License-Identifier: MIT */
/* Finds the copies of the ittnotify library in a process, to explain why their annotations are not
 * seen. */
#pragma once

#include "daemon/helpers/unwind/core/space.h"
#include "daemon/protocol/outbox.h"

typedef struct IttCopy {
    uint64_t address; /* of its IttGlobal */
    const Module *module;
} IttCopy;

typedef struct IttSearch {
    size_t modules_seen;
    IttCopy *copies;
    size_t count;
    bool is_inactive;
    char disabled[ROW_TEXT_SIZE]; /* the domains that were disabled at the last look */
} IttSearch;

void itt_look(IttSearch *search, Space *space, Outbox *outbox);

/* Reports the domains that are still disabled. This comes last, because a program may enable a
 * domain at any time. */
void itt_conclude(const IttSearch *search, Space *space, Outbox *outbox);
