/* SPDX-License-Identifier: MIT */
/*
 * A cache on disk of where the functions are in each library, so that the inspector reads a file
 * only once. Each user has a separate cache, because its entries come from an inspector that ran as
 * that user.
 *
 * These functions block, so they must run in a job. A failure only costs time, so none is reported.
 */
#pragma once

#include <sys/stat.h>

#include "daemon/apis/sites.h"
#include "daemon/base/config.h"

#define OFFSETS_FILES_PER_USER_MAX 256

typedef struct Offsets {
    const Config *config;
    uid_t uid;
    bool disabled; /* set for a protected process, which must not rely on its user's inspector */
} Offsets;

typedef struct KnownFile {
    uint32_t inspected;    /* the file's functions have been looked up by name */
    uint32_t inspected_as; /* the Library bits that its file name suggested at that time */
    Sites sites;
} KnownFile;

/* Returns whether the cache may have an entry for @inode, as the process's maps show it. */
bool offsets_may_know(const Offsets *offsets, uint64_t inode);

/*
 * Fills in @known for the file that @st describes, or empties it if the cache has no valid entry.
 */
void offsets_load(const Offsets *offsets, uint64_t inode, const struct stat *st, KnownFile *known);
void offsets_save(const Offsets *offsets, uint64_t inode, const struct stat *st,
                  const KnownFile *known);
