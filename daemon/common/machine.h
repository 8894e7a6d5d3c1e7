/* SPDX-License-Identifier: MIT */
/*
 * Describes the machine for captures and for the log's header. The description holds nothing that
 * identifies one machine among others of its kind.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A text that is not known is empty. */
typedef struct Machine {
    char os[128];
    char linux_release[128];
    char cpu[128];
    char gpus[256]; /* "driver (PCI vendor:device)", separated by commas */
    int64_t cpus;
    int64_t memory_mb;
} Machine;

/* @root is put before every path. It is "" except in tests. */
void machine_describe(Machine *machine, const char *root);

/*
 * Finds the first line of @directory/@name that begins with @key, and copies the rest of it,
 * escaped.
 */
void machine_read_field(const char *directory, const char *name, const char *key, char *out,
                        size_t size);

/*
 * Reads Linux's lockdown mode: "none", "integrity", "confidentiality", or empty if it is not shown.
 */
#define LOCKDOWN_SIZE 32
void machine_read_lockdown(const char *root, char mode[LOCKDOWN_SIZE]);
