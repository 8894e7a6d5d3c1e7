/* SPDX-License-Identifier: MIT */
/* Reads which CPUs are online. */
#pragma once

#include <stddef.h>

typedef struct CpuList {
    int *cpus;
    size_t count;
} CpuList;

/* Clear the list even if this fails. */
int cpu_list_read_online(CpuList *list);
void cpu_list_clear(CpuList *list);
