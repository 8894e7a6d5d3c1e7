/* SPDX-License-Identifier: MIT */
#include "daemon/common/cause.h"

const char *const cause_names[CAUSE_COUNT] = {"unknown",    "cpu",     "lock",    "sleep", "io",
                                              "scheduling", "compile", "present", "gc"};
