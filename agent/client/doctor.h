/* SPDX-License-Identifier: MIT */
/* Runs the checks of `gfxmon doctor`. The daemon makes those that need root; if none is running,
 * `gfxmond --check` does. The results go into an array as described in checks.h. */
#pragma once

#include "agent/client/choice.h"
#include "daemon/common/checks.h"

/* Checks the bus, the daemon, the disk, the tray and the machine, and then the process @choice
 * unless it is NULL. Without a daemon, sudo may ask for a password. */
void doctor_check(cJSON *checks, const ProcessChoice *choice);
