/* SPDX-License-Identifier: MIT */
/* A call tree merges the stacks of a profile where they share their callers. Flame graphs, `gfxmon
 * hotspots` and the folded export are drawn from it. */
#pragma once

#include "agent/analysis/profile.h"

typedef struct TreeNode {
    const char *name, *module; /* the module is NULL for a thread */
    CodeRole role;
    size_t depth;
    double start; /* the weight of everything to its left in a flame graph */
    double total, self;
} TreeNode;

/* Each node is followed by its children, the heaviest first. */
typedef struct CallTree {
    TreeNode *nodes;
    size_t count;
} CallTree;

/* In a top-down tree the roots are the threads, and threads with the same name are merged. In a
 * bottom-up tree the roots are the functions that ran, and a node's children are its callers. Nodes
 * that weigh less than @least are left out. */
int call_tree_build(CallTree *tree, const Profile *profile, bool bottom_up, double least);
void call_tree_clear(CallTree *tree);
