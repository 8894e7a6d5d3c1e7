/* SPDX-License-Identifier: MIT */
/* An Extent is a range of addresses. The functions here sort and search any items that begin with
 * one. */
#pragma once

#include <stdint.h>

#include "daemon/common/macros.h"

typedef struct Extent {
    uint64_t start, end;
} Extent;

static inline int extent_compare(const void *a, const void *b) {
    return COMPARE(((const Extent *)a)->start, ((const Extent *)b)->start);
}

/* Returns the last of the sorted @items that starts at or before @address, or NULL if that one does
 * not reach the address. */
static inline void *extent_find(const void *items, size_t count, size_t size, uint64_t address) {
    Extent *found = NULL;

    for (size_t low = 0, high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        Extent *extent = (void *)((char *)items + middle * size);

        if (extent->start <= address) {
            found = extent;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found && address < found->end ? found : NULL;
}
