/* SPDX-License-Identifier: MIT */
/* What every runtime says in the same way: that the process has it, and that a thread is collecting
 * its garbage. */
#pragma once

#include "daemon/helpers/unwind/core/space.h"
#include "daemon/protocol/outbox.h"
#include "include/runtimes.h"

/* Tells the capture that the process has the runtime @name, which a report shows as it is. The
 * @version may be NULL, and a later call replaces it. */
static inline void runtime_announce(Outbox *outbox, const char *name, const char *version) {
    outbox_add(outbox, ROW(runtimes, .api = name, .version = version));
}

/* Returns the call that shows a collection. It counts only if no call of the program's own lies
 * within it, so a finaliser's time is the script's. */
static inline Spot *runtime_collecting(Space *space) {
    return space_label(space, &(Label){GARBAGE_COLLECTION, .role = CODE_SYSTEM});
}
