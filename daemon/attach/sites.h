/* SPDX-License-Identifier: MIT */
/* Where functions are: the inspector's answer, and what the daemon remembers of a file. */
#pragma once

#include <stdint.h>

#include "daemon/attach/apis.h"

#define SITES_MAX 48

/* As much as a Cookie holds. */
#define POINT_SKIP_MAX 63
#define INSTRUCTION_BYTES_MAX 15

/* The instruction of a function that gets the probe, and where the arguments are by then. */
typedef struct ProbePoint {
    uint8_t skip;       /* bytes from the entry */
    uint8_t length;     /* of the instruction */
    uint16_t registers; /* x86-64: the number of each argument's register, in four bits */
    uint16_t stack;     /* bytes pushed since the entry */
} ProbePoint;

/* rdi, rsi and rdx. */
#define REGISTERS_AT_ENTRY 0x267

typedef struct Site {
    uint64_t entry;    /* the function's offset in its file, or its address */
    uint16_t function; /* for function_at() */
    ProbePoint point;
} Site;

typedef struct Sites {
    uint16_t libraries;             /* the Library bits of the file */
    uint16_t narrow;                /* it is for i386 */
    uint16_t vulkan_present_offset; /* from a Vulkan loader; see Slot */
    uint16_t count;
    Site items[SITES_MAX];
} Sites;

/* The inspector has read a user's files, so everything that root computes with has to be checked,
 * in its answers and in the remembered ones. */
static inline bool sites_valid(const Sites *sites) {
    for (uint32_t i = 0; i < sites->count; i++)
        if (i == SITES_MAX || !function_at(sites->items[i].function) ||
            sites->items[i].point.skip > POINT_SKIP_MAX ||
            sites->items[i].point.length > INSTRUCTION_BYTES_MAX ||
            sites->items[i].entry > INT64_MAX)
            return false;
    return !(sites->libraries & ~LIBRARY_ALL);
}

static inline bool sites_have(const Sites *sites, uint64_t entry) {
    for (uint32_t i = 0; i < sites->count; i++)
        if (sites->items[i].entry == entry)
            return true;
    return false;
}

/* Adds @site unless its place is taken: two names for one function must not count twice. */
static inline bool sites_add(Sites *sites, Site site) {
    if (sites->count == SITES_MAX || sites_have(sites, site.entry))
        return false;
    sites->items[sites->count++] = site;
    return true;
}
