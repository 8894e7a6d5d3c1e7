/* SPDX-License-Identifier: MIT */
/* A Child is the program that `gfxmon run` starts, with its environment, its working directory and
 * its executable file. It is checked before anything asks for a password. */
#pragma once

#include <fcntl.h>
#include <signal.h>

#include "agent/launch/environment.h"
#include "agent/launch/executable.h"

typedef struct Child {
    char **words;
    char **own_words; /* the same list, if it is a copy that child_insert_words() has made */
    Environment environment;
    int directory;
    Executable executable;
} Child;

#define CHILD_INIT \
    { .directory = AT_FDCWD }

void child_clear(Child *child);

/* Finds the program and checks everything that can be checked without starting it. The environment
 * must be complete. @child keeps a pointer to @words. @directory may be NULL. */
int child_prepare(Child *child, char **words, const char *directory, Reason *why);

/* Puts @count words between the program's name and its arguments. @child keeps their pointers. */
int child_insert_words(Child *child, char *const *words, size_t count, Reason *why);

/* Starts the program with the signal mask @mask. Returns its pid once the exec has succeeded. */
pid_t child_start(const Child *child, const sigset_t *mask, Reason *why);
