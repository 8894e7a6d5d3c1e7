/* SPDX-License-Identifier: MIT */
/*
 * A site is the place of a function in a file, with the instruction that is to get its probe. The
 * inspector finds the Sites of a file, and the daemon places probes on them and caches them.
 */
#pragma once

#include <stdint.h>

#include "daemon/apis/calls.h"

#define SITES_MAX 64
#define CALL_SITES_MAX 144

/* The largest ProbePoint.skip and ProbePoint.stack that a Cookie can hold. */
#define POINT_SKIP_MAX 63
#define POINT_STACK_MAX 16383
#define INSTRUCTION_BYTES_MAX 15

/* The instruction of a function that gets the probe, and where the arguments are at that point. */
typedef struct ProbePoint {
    uint8_t skip;       /* its distance from the entry, in bytes */
    uint8_t length;     /* its length; 0 if there is no such point */
    uint16_t stack;     /* the bytes pushed since the entry */
    uint32_t registers; /* x86-64: the number of each argument's register, in four bits each */
} ProbePoint;

/* The argument registers of x86-64: rdi, rsi, rdx, rcx, r8 and r9. */
#define REGISTERS_AT_ENTRY 0x981267

typedef struct Site {
    uint64_t entry;    /* the function's offset in its file, or its address in a process */
    uint16_t function; /* its number for function_at() */
    ProbePoint point;
    ProbePoint without_call; /* the point to use in a process with a shadow stack */
} Site;

/*
 * The site of a compute function has two points: `paired` for a probe that has a return probe too,
 * and `alone` for one that has not. They differ because older versions of Linux replace the return
 * address in every process that hits a place where any process has a return probe.
 */
typedef struct CallSite {
    uint64_t entry;
    uint16_t function;      /* its number for call_at() */
    uint16_t alone_is_slow; /* Linux has to single-step the instruction at `alone` */
    ProbePoint alone, paired;
    ProbePoint alone_without_call; /* as in Site; `paired` is never on a `call` */
} CallSite;

typedef struct Sites {
    uint32_t libraries;             /* the Library bits of the file */
    uint16_t is_32bit;              /* the file is for i386 */
    uint16_t vulkan_present_offset; /* a Vulkan loader's value for the Slot's member of this name */
    uint16_t count;
    Site items[SITES_MAX];

    uint16_t vulkan_offsets[VULKAN_CALLS]; /* likewise, for Calls.vulkan_offsets */
    uint16_t call_count;
    CallSite calls[CALL_SITES_MAX];
} Sites;

static inline bool point_valid(ProbePoint point) {
    return point.skip <= POINT_SKIP_MAX && point.length <= INSTRUCTION_BYTES_MAX;
}

/*
 * The inspector has parsed a user's files and cannot be trusted. So root checks every value that it
 * computes with, both in fresh answers and in cached ones.
 */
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

/* Adds @site unless its place is taken: a function with two names must not be counted twice. */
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
