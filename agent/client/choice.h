/* SPDX-License-Identifier: MIT */
/* A user names a process by its pid or by its name. A running daemon resolves names itself; these
 * functions are for when there is none yet. */
#pragma once

#include "daemon/common/identity.h"

/* The name is NULL if the process was chosen by its pid. */
typedef struct ProcessChoice {
    pid_t pid;
    const char *name;
    bool is_daemon_pid; /* the daemon gave the pid, and may be in another pid namespace */
} ProcessChoice;

/* @choice keeps a pointer to @word. */
int choice_parse(ProcessChoice *choice, const char *word, Reason *why);

/* Turns a name into a pid without a daemon. The pid is needed to find or start a private daemon. */
int choice_resolve_name(ProcessChoice *choice, Reason *why);

/* Resolves a name in the same way, and fails unless the caller may watch the process. The pid is 0
 * if the name matches no process or several. */
int choice_resolve_own(ProcessChoice *choice, Reason *why);

/* Reads only the name of a process, without a daemon. */
IdentityReader choice_read_identity;
