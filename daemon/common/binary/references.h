/* SPDX-License-Identifier: MIT */
/* Finds what position-independent code refers to: the data whose address it loads, and the
 * functions that it calls. The code is searched for the bytes of such instructions and not decoded,
 * which is far quicker. So a few of the addresses are accidents, and the caller must check what
 * lies there. */
#pragma once

#include "daemon/common/binary/image.h"

typedef struct References {
    const Image *image;
    const uint8_t *code;
    uint64_t start;
    size_t size;
    size_t at;          /* the search goes on here, right after the last instruction found */
    uint64_t data_base; /* 32-bit code counts the addresses of its data from here */
} References;

/* Begins a search of the code from @start to @end. */
References references_within(const Image *image, uint64_t start, uint64_t end);

/* Each of these finds the next reference of its kind, or returns false. */
bool references_next_data(References *references, uint64_t *address);
bool references_next_call(References *references, uint64_t *address);
