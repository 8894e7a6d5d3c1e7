/* SPDX-License-Identifier: MIT */
/* Which file a program's name means, and what would keep it from starting. exec() says ENOENT for
 * a missing program, interpreter and loader alike. */
#pragma once

#include <limits.h>

#include "daemon/common/reason.h"

/* What execvp() searches where there is no PATH. */
#define DEFAULT_SEARCH_PATH "/bin:/usr/bin"

/* Where the program will be when it starts. */
typedef struct ExecContext {
    int directory; /* a descriptor, or AT_FDCWD */
    const char *directory_name;
    const char *search_path; /* its PATH */
} ExecContext;

typedef struct Executable {
    char path[PATH_MAX]; /* has a slash, and may be relative to that directory */
    bool is_text;
} Executable;

/* Looks for @name as execvp() would there. Refuses only what is certain to fail. */
int executable_find(Executable *executable, const char *name, const ExecContext *context,
                    Reason *why);
