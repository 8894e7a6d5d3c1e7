/* SPDX-License-Identifier: MIT */
/* A profile's stacks laid over one another. */
#pragma once

#include "agent/analysis/profile.h"

typedef struct TreeNode {
    const char *name, *module; /* the second is NULL for a thread */
    CodeRole role;
    size_t depth;
    double start; /* the weight of all that stands left of it, in a flame graph */
    double total, self;
} TreeNode;

/* Each node is followed by its children, the heaviest first. */
typedef struct CallTree {
    TreeNode *nodes;
    size_t count;
} CallTree;

/* Top down, the roots are the threads, of which those with one name are one. Bottom up, they are
 * the functions that ran, and a node's children are its callers. Nodes that weigh less than @least
 * are left out. */
int call_tree_build(CallTree *tree, const Profile *profile, bool bottom_up, double least);
void call_tree_clear(CallTree *tree);
