/* SPDX-License-Identifier: MIT */
/* Which build of the program runs, and of its drivers: what a history has to tell apart. */
#pragma once

#include "daemon/common/outbox.h"
#include "daemon/unwind/space.h"

/* Writes the rows of the modules from *@seen on, and moves that on. */
void builds_catch_up(size_t *seen, const Space *space, Outbox *outbox);
