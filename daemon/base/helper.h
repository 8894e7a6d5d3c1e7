/* SPDX-License-Identifier: MIT */
/* Starts the helpers: the programs that work for the daemon with a user's rights. Each begins as
 * root, and confines itself with sandbox.h before it reads anything of a user's. */
#pragma once

#include <sys/types.h>

#include "daemon/common/event-loop.h"
#include "daemon/common/reason.h"
#include "daemon/common/sandbox.h"

/* Starts the program @name from the daemon's directory, and passes it no descriptors but @fds. This
 * reads the disk, so only jobs may call it. The caller must reap the child. */
int helper_spawn(const char *name, uid_t uid, gid_t gid, const int *fds, int fd_count, pid_t *pid,
                 Reason *why);

/* Until it execs, a new helper holds copies of all the daemon's descriptors, which keeps open a
 * file that the daemon has just closed. This waits until none does, so only jobs may call it. */
void helper_await_spawns(void);

/* Has the loop reap the helper @pid when it ends. */
void helper_reap(sd_event *event, pid_t pid);
