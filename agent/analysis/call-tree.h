/* SPDX-License-Identifier: MIT */
/* A call tree merges the stacks of a profile where they share their callers. Flame graphs, `gfxmon
 * hotspots` and the folded export are drawn from it. */
#pragma once

#include "agent/analysis/profile.h"

/* A path has a thread, the calls of a stack, and a wait. */
#define TREE_DEPTH_MAX (STACK_DEPTH_MAX + 2)

typedef struct TreeNode {
    const char *name, *module; /* the module is NULL for a thread, and both are for a wait */
    CodeRole role;
    TimeKind wait; /* TIME_RUNNING, unless the node is a wait */
    size_t depth;
    double start; /* the weight of everything to its left in a flame graph */
    double total, self;
    double waiting; /* the part of the total in which no thread ran */
} TreeNode;

/* Each node is followed by its children, the heaviest first. */
typedef struct CallTree {
    TreeNode *nodes;
    size_t count;
} CallTree;

/* In a top-down tree the roots are the threads, and threads with the same name are merged. In a
 * bottom-up tree the roots are the functions that ran, and a node's children are its callers. Nodes
 * that weigh less than @least are left out.
 *
 * In a wall-clock profile, a wait is a node below the call that waits. A bottom-up tree has no such
 * nodes, and its roots are the functions that own the time (see Bucket). */
int call_tree_build(CallTree *tree, const Profile *profile, bool bottom_up, double least);
void call_tree_clear(CallTree *tree);
