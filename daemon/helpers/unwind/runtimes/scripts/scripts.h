/* SPDX-License-Identifier: MIT */
/* Marks where a stack runs a script whose functions have no names. Left alone, such time would
 * count for the innermost native function of the program, which is often main(). So a call such as
 * "[Lua code]" goes within each frame of an interpreter, and takes the place of a runtime's unnamed
 * generated code. It counts as the program's own code. */
#pragma once

#include "daemon/helpers/unwind/core/walk.h"
#include "daemon/helpers/unwind/runtimes/perf-map.h"

/* Changes the calls of a finished @walk, and announces each runtime when it is first on a stack. */
void scripts_mark(Walk *walk, PerfMap *map, Outbox *outbox);
