/* SPDX-License-Identifier: MIT */
/* Has an inspector read a process's identity from its command line and environment. For jobs. */
#pragma once

#include "daemon/common/identity.h"

IdentityReader naming_read;

/* The kernel's records cut a name off at 15 bytes. A launcher that still lives has the rest. */
void naming_complete_launchers(Origin *origin, const pid_t pids[LAUNCHERS_MAX], uid_t owner);
