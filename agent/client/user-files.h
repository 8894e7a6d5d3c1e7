/* SPDX-License-Identifier: MIT */
/* Finds and removes the files that gfxmon keeps for the caller, for `gfxmon reset`. Files are
 * recognised by name and owner, so nothing else in those directories is touched. */
#pragma once

#include <stdint.h>

#include "agent/base/places.h"
#include "daemon/common/reason.h"

/* The files of one kind in one directory. */
typedef struct FileGroup {
    const char *kind, *title;
    char directory[PATH_MAX], pattern[NAME_MAX];
    int64_t count, bytes; /* a capture and its side files count as one */
} FileGroup;

#define FILE_GROUPS_MAX 12

typedef struct UserFiles {
    FileGroup items[FILE_GROUPS_MAX];
    size_t count;
} UserFiles;

/* The handler is called for each thing that cannot be removed. */
typedef void KeptHandler(void *data, const Reason *why);

/* Without a daemon to remove its own files, the list includes those that the caller can remove. */
void user_files_find(UserFiles *files, const Places *places, bool has_daemon);

/* A capture that is being recorded stays. Afterwards, the counts say what was removed. */
void user_files_remove(UserFiles *files, KeptHandler *handler, void *data);

/* Returns whether the system's daemon may hold settings of the caller that only it can remove. */
bool user_files_may_have_choices(void);
