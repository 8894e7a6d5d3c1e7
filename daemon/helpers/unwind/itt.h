/* SPDX-License-Identifier: MIT */
/* Finds the copies of ittnotify in a process, to say why they mark nothing. */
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
    char disabled[ROW_TEXT_SIZE]; /* the domains that were so at the last look */
} IttSearch;

void itt_look(IttSearch *search, Space *space, Outbox *outbox);

/* A domain may be enabled at any time, so this is told last. */
void itt_conclude(const IttSearch *search, Space *space, Outbox *outbox);
