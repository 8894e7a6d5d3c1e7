/* SPDX-License-Identifier: MIT */
/* Makes a new tree of stacks from an old one whose locations have been looked up. A call whose
 * address has source lines is made anew, followed by one for each function that is inlined there,
 * and those take the place of what an earlier run has added. Any other call stays, and at most gets
 * a name. So the result is the same however often, and in whatever order, debug files are applied.
 */
#pragma once

#include "agent/symbolize/tree.h"

typedef struct Naming {
    StackTree tree;      /* shares its modules with the old tree */
    uint32_t *stack_ids; /* the new id of each old stack */
    bool has_changed;
} Naming;

void naming_apply(Naming *naming, const StackTree *old);
