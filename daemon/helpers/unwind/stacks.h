/* SPDX-License-Identifier: MIT */
/* Turns a copied stack into rows of the capture. Stacks form a tree, in which each node is one call
 * below its caller. Only the modules, functions and nodes that are new are sent. */
#pragma once

#include "daemon/helpers/unwind/core/walk.h"
#include "daemon/helpers/unwind/runtimes/perf-map.h"

#define PIPELINE_FUNCTIONS 6

typedef struct Stacks {
    Outbox *outbox;
    Space space;
    PerfMap perf_map;
    bool profile; /* a profile has source lines for all code, not only the program's own */

    RuntimeState runtime_state;       /* the furthest that any runtime has come */
    void *functions, *places, *nodes; /* trees */
    int64_t module_count, function_count, node_count;
    uint64_t vulkan_table;
    const Spot *pipeline_functions[PIPELINE_FUNCTIONS];
} Stacks;

/* Lets each runtime detect itself, and get ready for a stack that was copied at @time_ns. */
void stacks_catch_up(Stacks *stacks, int64_t time_ns);

/* Returns the id of the stack in @record, or 0 if nothing is known of the process's code yet. */
int64_t stacks_take(Stacks *stacks, const StackEvidence *record, size_t size);

/* Finds the driver's functions that compile shaders, in a Vulkan device's dispatch @table. That
 * names them even in a stripped driver. */
void stacks_learn_vulkan(Stacks *stacks, uint64_t table, int64_t time_ns);
