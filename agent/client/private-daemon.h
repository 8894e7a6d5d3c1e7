/* SPDX-License-Identifier: MIT */
/* A gfxmond for one user and one process tree, for where no daemon runs. Its state and its log lie
 * in the user's own state directory. It ends when it has neither a client nor a capture. */
#pragma once

#include "agent/base/places.h"
#include "agent/client/link.h"
#include "daemon/common/log-file.h"

/* Starts one for @tree, through sudo, and connects to it. */
int private_daemon_start(Link *link, pid_t tree, Reason *why);

/* Connects to one that is running already, and whose tree has @pid in it. */
int private_daemon_find(Link *link, pid_t pid, Reason *why);

/* The same, or else to the system's daemon. */
int private_daemon_find_or_system(Link *link, const ProcessChoice *choice, Reason *why);

/* Runs `gfxmond --check`, on @process too unless that is 0, and through sudo if @elevate. */
int private_daemon_check(pid_t process, bool elevate, cJSON **checks, Reason *why);

/* Logs a failure that came before there was a daemon to log it. */
void private_log_add(Via via, pid_t pid, const Reason *reason);
