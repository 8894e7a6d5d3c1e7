/* SPDX-License-Identifier: MIT */
/* Starts child processes. A Spawn says how the child differs from its parent; the user, the
 * environment and everything else that it does not mention are inherited. */
#pragma once

#include <signal.h>

#include "daemon/common/macros.h"

#define SPAWN_FDS_MAX 4

typedef struct Spawn {
    /* These become the child's descriptors 0, 1, 2 and 3. A negative one stands for /dev/null. */
    int fds[SPAWN_FDS_MAX];
    int fd_count;

    const sigset_t *mask; /* the child's signal mask, or NULL to inherit it */
    int death_signal;     /* is sent to the child when the thread that started it ends */
    bool new_session;

    /* If Linux cannot execute the file at a path, sh runs it as a script without a #! line. */
    bool is_script;

    /* Runs in the child just before the exec, if set. On failure it returns -1 and sets errno. */
    int (*prepare)(const void *data);
    const void *data;
} Spawn;

/* Forks a child that goes on running this program, and keeps no descriptors but spawn->fds. Returns
 * 0 in the child, and its pid or a negative errno in the parent. */
pid_t spawn_fork(const Spawn *spawn);

/* Starts @program, which is looked up in PATH unless it has a slash. @words ends in NULL. Returns
 * the pid once the exec has succeeded, or a negative errno. */
pid_t spawn_program(const Spawn *spawn, const char *program, const char *const *words);

/* Runs the program words[0] to its end, with the text @input or else /dev/null as standard input.
 * The caller frees *@output and *@errors. Without @output, standard output is discarded; without
 * @errors, standard error is inherited. Returns the wait status, or a negative errno. */
int spawn_and_wait(const char *const *words, const char *input, char **output, char **errors);
