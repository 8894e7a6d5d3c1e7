/* SPDX-License-Identifier: MIT */
/* Records the translators that a process has loaded, each with the version that its file tells. */
#pragma once

#include "daemon/helpers/unwind/core/space.h"
#include "daemon/helpers/unwind/identity/program.h"
#include "daemon/protocol/outbox.h"

/* Writes a row for each translator that @module holds. */
void translators_examine(const Program *program, const Module *module, Outbox *outbox);

/* Writes the row of gamescope if the program runs on it. Only Vulkan programs load its layer. */
void translators_find_compositor(const Program *program, Outbox *outbox);
