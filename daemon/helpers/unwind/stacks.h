/* SPDX-License-Identifier: MIT */
/* Gives each stack an id, and sends the rows of the functions and stacks that are new. */
#pragma once

#include "daemon/helpers/unwind/core/walk.h"
#include "daemon/helpers/unwind/runtimes/perf-map.h"

#define PIPELINE_FUNCTIONS 3

typedef struct Stacks {
    Outbox *outbox;
    Space space;
    PerfMap perf_map;
    bool profile; /* so all code gets its lines, and not only the program's own */

    RuntimeState runtime_state;       /* the furthest that any runtime has come */
    void *functions, *places, *nodes; /* trees */
    int64_t module_count, function_count, node_count;
    int64_t perf_map_read_ns;
    uint64_t vulkan_table;
    const Spot *pipeline_functions[PIPELINE_FUNCTIONS];
} Stacks;

/* Looks for what the process has become by @time_ns. */
void stacks_catch_up(Stacks *stacks, int64_t time_ns);

/* The id of the stack in @record, or 0 if nothing is known of the process's code. */
int64_t stacks_take(Stacks *stacks, const StackEvidence *record, size_t size);

/* A Vulkan device's dispatch @table tells which functions of its driver compile shaders. */
void stacks_learn_vulkan(Stacks *stacks, uint64_t table, int64_t time_ns);
