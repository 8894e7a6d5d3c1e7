/* SPDX-License-Identifier: MIT */
/* Allocation for the unwinder, which keeps all that it has learnt until it ends. If memory runs out
 * it exits at once, as libdw would make it do anyway. The capture then says that stacks are
 * missing. */
#pragma once

#include <search.h>
#include <string.h>

#include "daemon/common/macros.h"

static inline void *must(void *memory) {
    if (!memory)
        _exit(EXIT_FAILURE);
    return memory;
}

/* Returns the element of the tsearch() @tree that equals @key. If there is none, it adds a copy of
 * @key. */
static inline void *intern(void **tree, const void *key, size_t size, __compar_fn_t compare,
                           bool *added) {
    void **place = must(tsearch(key, tree, compare));

    if ((*added = *place == key))
        *place = memcpy(must(malloc(size)), key, size);
    return *place;
}
