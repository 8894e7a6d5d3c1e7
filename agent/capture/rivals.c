/* SPDX-License-Identifier: MIT */
#include "agent/capture/rivals.h"

#include <fnmatch.h>

bool rival_is_needed(const char *rival) {
#define OR_PATTERN(pattern) "|" pattern
    return rival[0] && fnmatch("@(" NEEDED_PROGRAMS(OR_PATTERN) ")", rival, FNM_EXTMATCH) == 0;
}

bool rival_is_own_thread(const CaptureEvidence *evidence, const char *rival) {
    size_t index = ((uintptr_t)rival - (uintptr_t)evidence->rivals) / sizeof(Rival);

    return index < evidence->rival_count && evidence->rivals[index].is_own;
}
