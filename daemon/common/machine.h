/* SPDX-License-Identifier: MIT */
/* The machine, as captures and the log's header describe it. It holds nothing that identifies one
 * machine among others of its kind. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* What is not known is an empty string. */
typedef struct Machine {
    char os[128];
    char linux_release[128];
    char cpu[128];
    char gpus[256]; /* "driver (vendor:device)", separated by commas */
    int64_t cpus;
    int64_t memory_mb;
} Machine;

/* @root stands before every path: "" for this machine. */
void machine_describe(Machine *machine, const char *root);

/* Copies, escaped, what follows @key on the first line of @directory/@name that begins with it. */
void machine_read_field(const char *directory, const char *name, const char *key, char *out,
                        size_t size);

/* The kernel's lockdown: "none", "integrity", "confidentiality", or empty if it does not say. */
#define LOCKDOWN_SIZE 32
void machine_read_lockdown(const char *root, char mode[LOCKDOWN_SIZE]);
