/* SPDX-License-Identifier: MIT */
/* Where functions are: the inspector's answer, and what the daemon remembers of a file. */
#pragma once

#include <stdint.h>

#include "daemon/attach/apis.h"

#define SITES_MAX 32

/* The size of endbr64, which is all that a probe ever skips. */
#define SITE_SKIP_MAX 4

typedef struct Site {
    uint64_t entry;    /* the function's offset in its file, or its address */
    uint32_t function; /* for function_at() */
    uint32_t skip;     /* bytes from there to the probe */
} Site;

typedef struct Sites {
    uint32_t vulkan_present_offset; /* from a Vulkan loader; see Slot */
    uint32_t count;
    Site items[SITES_MAX];
} Sites;

/* The inspector has read a user's files, so everything that root computes with has to be checked,
 * in its answers and in the remembered ones. */
static inline bool sites_valid(const Sites *sites) {
    for (uint32_t i = 0; i < sites->count; i++)
        if (i == SITES_MAX || !function_at(sites->items[i].function) ||
            sites->items[i].skip > SITE_SKIP_MAX || sites->items[i].entry > INT64_MAX)
            return false;
    return true;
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
