/* SPDX-License-Identifier: MIT */
/* The code cache is where HotSpot keeps the code that it generates: the interpreter, compiled
 * methods and stubs. This module finds out which methods an address there belongs to, and how large
 * the stack frame is at that address. */
#pragma once

#include "daemon/helpers/unwind/runtimes/jvm/methods.h"

#define CODE_HEAPS_MAX 8

typedef struct CodeHeap {
    Extent extent;
    uint64_t segments; /* the address of the segment map */
    unsigned segment_shift;
} CodeHeap;

typedef struct CodeCache {
    Methods *methods;
    CodeHeap heaps[CODE_HEAPS_MAX];
    size_t heap_count;
    bool has_all_points; /* the compilers record the methods of all code, and not only of calls */
    void *blobs, *sites; /* trees */
} CodeCache;

typedef enum SiteKind {
    SITE_NONE,
    SITE_INTERPRETER,
    SITE_METHOD,
    SITE_STUB,
} SiteKind;

/* A CodeSite holds what is known of one address in the code cache. */
typedef struct CodeSite {
    uint64_t address;
    bool is_return; /* the address follows a call; otherwise a sample interrupted it */
    struct Blob *blob;
    unsigned generation; /* the blob's generation when this site was read */

    SiteKind kind;
    Spot **spots; /* the innermost of the inlined methods first */
    size_t spot_count;
    bool is_partial; /* a method could not be named */

    /* This is how far the return address lies above the stack pointer, or -1 if that is unknown.
     * Unless it is 0, the caller's frame pointer lies just below the return address. */
    int64_t frame_bytes;
} CodeSite;

void cache_open(CodeCache *cache, Methods *methods);
bool cache_contains(const CodeCache *cache, uint64_t address);

/* Describes @address, which must be in the cache, as it was at Methods.stack_ns. If that cannot be
 * known any more, the kind of the site is SITE_NONE. */
const CodeSite *cache_find(CodeCache *cache, uint64_t address, bool is_return);
