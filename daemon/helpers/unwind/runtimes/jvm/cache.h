/* SPDX-License-Identifier: MIT */
/* HotSpot's code cache: whose code an address in it is, and how large the frame is there. */
#pragma once

#include "daemon/helpers/unwind/runtimes/jvm/methods.h"

#define CODE_HEAPS_MAX 8

typedef struct CodeHeap {
    Extent extent;
    uint64_t segments; /* a byte for each */
    unsigned segment_shift;
} CodeHeap;

typedef struct CodeCache {
    Methods *methods;
    CodeHeap heaps[CODE_HEAPS_MAX];
    size_t heap_count;
    void *blobs, *sites; /* trees */
} CodeCache;

typedef enum SiteKind {
    SITE_NONE,
    SITE_INTERPRETER,
    SITE_METHOD,
    SITE_STUB,
} SiteKind;

/* What is known of one address. */
typedef struct CodeSite {
    uint64_t address;
    bool is_return; /* a call leads back there; else it was interrupted there */
    struct Blob *blob;
    unsigned generation; /* the blob's, when this was read */

    SiteKind kind;
    Spot **spots; /* the innermost of the inlined methods first */
    size_t spot_count;
    bool is_partial; /* a method could not be named */

    /* How far the return address is above the stack pointer, or -1 if no table has that. Unless it
     * is at the stack pointer, the caller's frame pointer lies below it. */
    int64_t frame_bytes;
} CodeSite;

void cache_open(CodeCache *cache, Methods *methods);
bool cache_contains(const CodeCache *cache, uint64_t address);

/* As it was at Methods.stack_ns, if that is known. @address must be in the cache. */
const CodeSite *cache_find(CodeCache *cache, uint64_t address, bool is_return);
