/* SPDX-License-Identifier: MIT */
/* Finds the file that a program's name refers to, and diagnoses what would keep it from starting.
 * The error of exec() is not enough: it is ENOENT for a missing program, interpreter or loader
 * alike. */
#pragma once

#include <limits.h>

#include "daemon/common/reason.h"

/* execvp() searches these directories if PATH is not set. */
#define DEFAULT_SEARCH_PATH "/bin:/usr/bin"

/* The working directory and the PATH that the program will start with. */
typedef struct ExecContext {
    int directory; /* a descriptor, or AT_FDCWD */
    const char *directory_name;
    const char *search_path;
} ExecContext;

typedef struct Executable {
    char path[PATH_MAX]; /* contains a slash; may be relative to the context's directory */
    bool is_text;
} Executable;

/* Looks for @name as execvp() would in @context. It refuses only what is certain to fail. */
int executable_find(Executable *executable, const char *name, const ExecContext *context,
                    Reason *why);
