/* SPDX-License-Identifier: MIT */
/* Starting the programs that work for the daemon. Each begins as root and confines itself
 * with sandbox.h before it reads anything of a user's. */
#pragma once

#include <sys/types.h>

#include "daemon/common/event-loop.h"
#include "daemon/common/reason.h"
#include "daemon/common/sandbox.h"

/* Starts the program @name from the daemon's directory with @fds and nothing else. It reads the
 * disk, so it is for jobs. The caller reaps the child. */
int helper_spawn(const char *name, uid_t uid, gid_t gid, const int *fds, int fd_count, pid_t *pid,
                 Reason *why);

/* A helper that is starting shares all of the daemon's open files, and so keeps those open that the
 * daemon has just closed. This waits until none does, so it is for jobs. */
void helper_await_spawns(void);

/* Has the loop reap it when it ends. */
void helper_reap(sd_event *event, pid_t pid);
