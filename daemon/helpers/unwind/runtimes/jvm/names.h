/* SPDX-License-Identifier: MIT */
/* Reads the names that Java gives its threads. Linux knows only the first 15 bytes of such a name,
 * and does not know `main` at all. */
#pragma once

#include "daemon/helpers/unwind/runtimes/jvm/vm.h"

typedef struct JavaNames {
    const Vm *vm;
    bool has_compressed_oops;
    uint64_t array_length, array_items;                            /* offsets in a Java array */
    uint64_t thread_name, thread_peer, string_value, string_coder; /* offsets in objects, or 0 */
} JavaNames;

/* Names the thread whose stack holds @address. *@thread remembers where the VM keeps that thread,
 * and is 0 at first. If the thread is not Java's, or cannot be read just now, this returns false
 * and leaves @out unchanged. */
bool java_names_find(JavaNames *names, uint64_t address, uint64_t *thread, char *out, size_t size);
