/* SPDX-License-Identifier: MIT */
/* The machine, as captures and the log's header describe it. It holds nothing that identifies one
 * machine among others of its kind. */
#pragma once

#include <stdint.h>

/* What is not known is an empty string. */
typedef struct Machine {
    char os[128];
    char kernel[128];
    char cpu[128];
    char gpus[256]; /* "driver (vendor:device)", separated by commas */
    int64_t cpus;
    int64_t memory_mb;
} Machine;

/* @root stands before every path: "" for this machine. */
void machine_describe(Machine *machine, const char *root);
