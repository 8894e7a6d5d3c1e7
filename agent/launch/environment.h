/* SPDX-License-Identifier: MIT */
/* An Environment lists the variables that a program gets in addition to those that it inherits.
 * gfxmon's own environment is not changed. */
#pragma once

#include "daemon/common/reason.h"

typedef struct Environment {
    char **assignments; /* NAME=VALUE; a later one overrides an earlier one */
    size_t count;
} Environment;

void environment_clear(Environment *environment);

/* Adds a copy of @assignment. */
int environment_add(Environment *environment, const char *assignment, Reason *why);

/* Adds the assignments in a file. Nothing is expanded or executed, and what a shell would expand is
 * refused. No message repeats a value, which may be a secret. */
int environment_add_file(Environment *environment, const char *path, Reason *why);

/* Like environment_add_file() for @text, which it modifies. Messages refer to the text as @name. */
int environment_add_lines(Environment *environment, char *text, const char *name, Reason *why);

/* Returns the value of the last assignment to @name, or NULL. */
const char *environment_get_assigned(const Environment *environment, const char *name);

/* Returns the value that the program will see, assigned or inherited, or NULL. */
const char *environment_get(const Environment *environment, const char *name);
