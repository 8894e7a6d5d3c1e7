/* SPDX-License-Identifier: MIT */
/* The language runtimes that a capture's program had, such as Java or Python. */
#pragma once

#include <stddef.h>

#include "daemon/common/capture/frame.h"

/* The reader ignores any runtimes beyond this number. */
#define USED_RUNTIMES_MAX 8

#define RUNTIME_JAVA "Java"

typedef struct UsedRuntime {
    char name[CAPTURE_WORD_SIZE];
    char version[2 * CAPTURE_WORD_SIZE]; /* empty if it is not known */
} UsedRuntime;

typedef struct UsedRuntimes {
    UsedRuntime list[USED_RUNTIMES_MAX]; /* in the order of their names */
    size_t count;
} UsedRuntimes;

/* Returns the runtime of this name, or NULL. */
const UsedRuntime *runtimes_find(const UsedRuntimes *runtimes, const char *name);

struct Reader;
void runtimes_read(struct Reader *reader);
