/* SPDX-License-Identifier: MIT */
/* The sites found in each file, remembered on disk. They are each user's own, because that user's
 * inspector found them. For jobs. A failure here costs only time, so none is reported. */
#pragma once

#include <sys/stat.h>

#include "daemon/apis/sites.h"
#include "daemon/base/config.h"

#define OFFSETS_FILES_PER_USER_MAX 256

typedef struct Offsets {
    const Config *config;
    uid_t uid;
    bool disabled; /* the process has rights that this user's answers must not reach */
} Offsets;

typedef struct KnownFile {
    uint32_t inspected;    /* its functions have been looked up by name */
    uint32_t inspected_as; /* with this Library for what its name says */
    Sites sites;
} KnownFile;

/* Whether it is worth opening a file with the @inode that the process's maps show. */
bool offsets_may_know(const Offsets *offsets, uint64_t inode);

/* Fills @known for the file that @st describes, or empties it. */
void offsets_load(const Offsets *offsets, uint64_t inode, const struct stat *st, KnownFile *known);
void offsets_save(const Offsets *offsets, uint64_t inode, const struct stat *st,
                  const KnownFile *known);
