/* SPDX-License-Identifier: MIT */
/* When no system daemon is running, gfxmon starts a private one for one user and one process tree.
 * A private daemon keeps its state and log in the user's state directory, and exits when it has no
 * client and nothing to record. */
#pragma once

#include "agent/base/places.h"
#include "agent/client/link.h"
#include "daemon/common/log-file.h"

/* Starts a private daemon for @tree through sudo, and connects to it. */
int private_daemon_start(Link *link, pid_t tree, Reason *why);

/* Connects to a running private daemon whose tree contains @pid. */
int private_daemon_find(Link *link, pid_t pid, Reason *why);

/* Connects to the private daemon for @choice if there is one, and otherwise to the system's. */
int private_daemon_find_or_system(Link *link, const ProcessChoice *choice, Reason *why);

/* Runs `gfxmond --check`, through sudo if @elevate. It also checks @process unless that is 0. */
int private_daemon_check(pid_t process, bool elevate, cJSON **checks, Reason *why);

/* Logs a failure that happened before there was a daemon to log it. */
void private_log_add(Via via, pid_t pid, const Reason *reason);
