/* SPDX-License-Identifier: MIT */
/* The variables that a program gets on top of gfxmon's own, which they leave as they are. */
#pragma once

#include "daemon/common/reason.h"

typedef struct Environment {
    char **assignments; /* NAME=VALUE; of two with one name, the later counts */
    size_t count;
} Environment;

void environment_clear(Environment *environment);

/* Adds a copy of @assignment. */
int environment_add(Environment *environment, const char *assignment, Reason *why);

/* Adds the assignments in a file. Nothing is expanded or executed, and what a shell would expand is
 * refused. No message repeats a value, which may be a secret. */
int environment_add_file(Environment *environment, const char *path, Reason *why);

/* The same for @text, which it cuts up. Messages call it @name. */
int environment_add_lines(Environment *environment, char *text, const char *name, Reason *why);

/* The value of the last assignment to @name, or NULL. */
const char *environment_get_assigned(const Environment *environment, const char *name);

/* The value that the program will see, or NULL. */
const char *environment_get(const Environment *environment, const char *name);
