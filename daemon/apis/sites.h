/* SPDX-License-Identifier: MIT */
/* Where functions are: the inspector's answer, and what the daemon remembers of a file. */
#pragma once

#include <stdint.h>

#include "daemon/apis/calls.h"

#define SITES_MAX 48
#define CALL_SITES_MAX 144

/* As much as a Cookie holds. */
#define POINT_SKIP_MAX 63
#define INSTRUCTION_BYTES_MAX 15

/* The instruction of a function that gets the probe, and where the arguments are by then. */
typedef struct ProbePoint {
    uint8_t skip;       /* bytes from the entry */
    uint8_t length;     /* of the instruction */
    uint16_t stack;     /* bytes pushed since the entry */
    uint32_t registers; /* x86-64: the number of each argument's register, in four bits */
} ProbePoint;

/* rdi, rsi, rdx, rcx, r8 and r9. */
#define REGISTERS_AT_ENTRY 0x981267

typedef struct Site {
    uint64_t entry;    /* the function's offset in its file, or its address */
    uint16_t function; /* for function_at() */
    ProbePoint point;
    ProbePoint without_call; /* for a process with a shadow stack; it has no length if missing */
} Site;

/* Older kernels take over the return address in every process that hits a place where one has a
 * return probe. So a probe without one lies elsewhere. */
typedef struct CallSite {
    uint64_t entry;
    uint16_t function;             /* for call_at() */
    uint16_t alone_is_dear;        /* the kernel has to single-step it */
    ProbePoint alone, paired;      /* the second has no length if there is no such place */
    ProbePoint alone_without_call; /* as in Site; `paired` is never a call */
} CallSite;

typedef struct Sites {
    uint16_t libraries;             /* the Library bits of the file */
    uint16_t is_32bit;              /* it is for i386 */
    uint16_t vulkan_present_offset; /* from a Vulkan loader; see Slot */
    uint16_t count;
    Site items[SITES_MAX];

    uint16_t vulkan_offsets[VULKAN_CALLS]; /* from a Vulkan loader; see Calls */
    uint16_t call_count;
    CallSite calls[CALL_SITES_MAX];
} Sites;

static inline bool point_valid(ProbePoint point) {
    return point.skip <= POINT_SKIP_MAX && point.length <= INSTRUCTION_BYTES_MAX;
}

/* The inspector has read a user's files, so everything that root computes with has to be checked,
 * in its answers and in the remembered ones. */
static inline bool sites_valid(const Sites *sites) {
    for (uint32_t i = 0; i < sites->count; i++)
        if (i == SITES_MAX || !function_at(sites->items[i].function) ||
            !point_valid(sites->items[i].point) || !point_valid(sites->items[i].without_call) ||
            sites->items[i].entry > INT64_MAX)
            return false;
    for (uint32_t i = 0; i < sites->call_count; i++)
        if (i == CALL_SITES_MAX || !call_at(sites->calls[i].function) ||
            !point_valid(sites->calls[i].alone) || !point_valid(sites->calls[i].paired) ||
            !point_valid(sites->calls[i].alone_without_call) || sites->calls[i].entry > INT64_MAX)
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

static inline bool sites_have_call(const Sites *sites, uint64_t entry) {
    for (uint32_t i = 0; i < sites->call_count; i++)
        if (sites->calls[i].entry == entry)
            return true;
    return false;
}

static inline bool sites_add_call(Sites *sites, CallSite site) {
    if (sites->call_count == CALL_SITES_MAX || sites_have_call(sites, site.entry) ||
        sites_have(sites, site.entry))
        return false;
    sites->calls[sites->call_count++] = site;
    return true;
}
