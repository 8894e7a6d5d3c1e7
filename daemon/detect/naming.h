/* SPDX-License-Identifier: MIT */
/*
 * Finds the name that people know a process by. That takes its command line and environment, which
 * root must not parse, so an inspector reads them. These functions block, so they must run in a
 * job.
 */
#pragma once

#include "daemon/common/identity.h"

IdentityReader naming_read;

/*
 * Perf records cut a name off at 15 bytes. This gets the full names of the launchers that still
 * run.
 */
void naming_complete_launchers(Origin *origin, const pid_t pids[LAUNCHERS_MAX], uid_t owner);
