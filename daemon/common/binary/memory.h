/* SPDX-License-Identifier: MIT */
/* The unwinder keeps what it has learnt until it ends. If memory runs out it ends at once, as libdw
 * makes it do anyway; the capture then says that stacks are missing. */
#pragma once

#include <search.h>
#include <string.h>

#include "daemon/common/macros.h"

static inline void *must(void *memory) {
    if (!memory)
        _exit(EXIT_FAILURE);
    return memory;
}

/* The element of the tsearch() @tree that equals @key. If there is none, that is a copy of @key. */
static inline void *intern(void **tree, const void *key, size_t size, __compar_fn_t compare,
                           bool *added) {
    void **place = must(tsearch(key, tree, compare));

    if ((*added = *place == key))
        *place = memcpy(must(malloc(size)), key, size);
    return *place;
}
