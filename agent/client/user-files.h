/* SPDX-License-Identifier: MIT */
/* The files that gfxmon keeps for the caller and that the caller can remove. They are known by
 * their names and their owner, so nothing else that lies in those directories is touched. */
#pragma once

#include <stdint.h>

#include "agent/base/places.h"
#include "daemon/common/reason.h"

/* The files of one kind in one directory. */
typedef struct Belonging {
    const char *kind, *title;
    char directory[PATH_MAX], pattern[NAME_MAX];
    int64_t count, bytes; /* a capture with the files beside it counts once */
} Belonging;

#define BELONGINGS_MAX 12

typedef struct Belongings {
    Belonging items[BELONGINGS_MAX];
    size_t count;
} Belongings;

/* Is told of each thing that stays. */
typedef void KeptHandler(void *data, const Reason *why);

/* Where no daemon runs to do so, they include what they can of the daemon's own files. */
void belongings_find(Belongings *belongings, const Places *places, bool has_daemon);

/* A capture that is being recorded stays. Afterwards the counts are of what has gone. */
void belongings_remove(Belongings *belongings, KeptHandler *handler, void *data);

/* Whether the system's daemon may have choices of the caller's that only it can remove. */
bool belongings_may_have_choices(void);
