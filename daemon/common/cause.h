/* SPDX-License-Identifier: MIT */
/* The causes of a stutter. docs/stutters.md says how each one is recognised. */
#pragma once

typedef enum Cause {
    CAUSE_UNKNOWN,
    CAUSE_CPU,
    CAUSE_LOCK,
    CAUSE_SLEEP,
    CAUSE_IO,
    CAUSE_SCHEDULING,
    CAUSE_COMPILE,
    CAUSE_PRESENT,
    CAUSE_GC,
    CAUSE_COUNT,
} Cause;

extern const char *const cause_names[CAUSE_COUNT];
