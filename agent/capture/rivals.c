/* SPDX-License-Identifier: MIT */
#include "agent/capture/rivals.h"

#include <string.h>

bool rival_is_own_thread(const CaptureEvidence *evidence, const char *rival) {
    FOREACH_ARRAY (thread, evidence->threads, rival[0] ? evidence->thread_count : 0)
        if (strcmp(thread->name, rival) == 0)
            return true;
    return false;
}
