/* SPDX-License-Identifier: MIT */
/* The files that gfxmon keeps for the caller and that the caller can remove. They are known by
 * their names and their owner, so nothing else that lies in those directories is touched. */
#pragma once

#include <stdint.h>

#include "agent/base/places.h"
#include "daemon/common/reason.h"

/* The files of one kind in one directory. */
typedef struct FileGroup {
    const char *kind, *title;
    char directory[PATH_MAX], pattern[NAME_MAX];
    int64_t count, bytes; /* a capture with the files beside it counts once */
} FileGroup;

#define FILE_GROUPS_MAX 12

typedef struct UserFiles {
    FileGroup items[FILE_GROUPS_MAX];
    size_t count;
} UserFiles;

/* Is told of each thing that stays. */
typedef void KeptHandler(void *data, const Reason *why);

/* Where no daemon runs to do so, they include what they can of the daemon's own files. */
void user_files_find(UserFiles *files, const Places *places, bool has_daemon);

/* A capture that is being recorded stays. Afterwards the counts are of what has gone. */
void user_files_remove(UserFiles *files, KeptHandler *handler, void *data);

/* Whether the system's daemon may have choices of the caller's that only it can remove. */
bool user_files_may_have_choices(void);
