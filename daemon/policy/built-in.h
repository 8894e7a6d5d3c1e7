/* SPDX-License-Identifier: MIT */
/* The programs that auto-detect leaves alone unless a rule says otherwise. Some more are known by
 * their libraries; see detect/traits.h. */
#pragma once

typedef struct BuiltInList {
    const char *title;
    const char *const *patterns; /* This array ends in NULL. */
} BuiltInList;

/* The array ends in a list without a title. */
extern const BuiltInList built_in_lists[];
