/* SPDX-License-Identifier: MIT */
/* The program that `run` starts: its environment, its directory and its file. */
#pragma once

#include <fcntl.h>
#include <signal.h>

#include "agent/launch/environment.h"
#include "agent/launch/executable.h"

typedef struct Child {
    char **words;
    Environment environment;
    int directory;
    Executable executable;
} Child;

#define CHILD_INIT \
    { .directory = AT_FDCWD }

void child_clear(Child *child);

/* Finds out all that can be known without starting anything, once the child has its environment.
 * Borrows @words. @directory may be NULL. */
int child_prepare(Child *child, char **words, const char *directory, Reason *why);

/* Starts it with the signal mask @mask, and gives its pid once the exec has succeeded. */
pid_t child_start(const Child *child, const sigset_t *mask, Reason *why);
