/* SPDX-License-Identifier: MIT */
/* The process that a user means. */
#pragma once

#include "daemon/common/identity.h"

/* By its id, or else by its name. */
typedef struct ProcessChoice {
    pid_t pid;
    const char *name;
    bool is_daemon_pid; /* the id came from the daemon, which may be in another pid namespace */
} ProcessChoice;

/* Borrows @word. */
int choice_parse(ProcessChoice *choice, const char *word, Reason *why);

/* Turns a name into an id without a daemon. A private one is found, and limited, by the id. */
int choice_resolve_name(ProcessChoice *choice, Reason *why);

/* Only the name, and without a daemon. */
IdentityReader choice_read_identity;
