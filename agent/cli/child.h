/* SPDX-License-Identifier: MIT */
/* The program that `run` starts: its environment, its directory and its file. */
#pragma once

#include <fcntl.h>
#include <signal.h>

#include "agent/cli/command.h"
#include "agent/cli/environment.h"
#include "agent/cli/executable.h"

typedef struct Child {
    char **words;
    Environment environment;
    int directory;
    Executable executable;
} Child;

#define CHILD_INIT \
    { .directory = AT_FDCWD }

void child_clear(Child *child);

/* Finds out all that can be known without starting anything. Borrows the words of @invocation. */
int child_prepare(Child *child, const Invocation *invocation, Reason *why);

/* Starts it with the signal mask @mask, and gives its pid once the exec has succeeded. */
pid_t child_start(const Child *child, const sigset_t *mask, Reason *why);
