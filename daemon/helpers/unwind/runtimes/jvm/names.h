/* SPDX-License-Identifier: MIT */
/* What Java calls its threads. The kernel has 15 bytes of that at best, and none for `main`. */
#pragma once

#include "daemon/helpers/unwind/runtimes/jvm/vm.h"

typedef struct JavaNames {
    const Vm *vm;
    bool has_compressed_oops;
    uint64_t array_length, array_items;                            /* offsets in an array, */
    uint64_t thread_name, thread_peer, string_value, string_coder; /* and in objects, or 0 */
} JavaNames;

/* Finds the thread whose stack has @address. *@thread is where it was found last, or 0. False if
 * it is none of Java's, or cannot be read just now; then @out is unchanged. */
bool java_names_find(JavaNames *names, uint64_t address, uint64_t *thread, char *out, size_t size);
