/* SPDX-License-Identifier: MIT */
/* The checks of `gfxmon doctor`, with a daemon or without. They add to an array of checks.h. */
#pragma once

#include "agent/client/choice.h"
#include "daemon/common/checks.h"

/* The machine, the bus, the daemon, the disk and the tray; then @choice, unless that is NULL.
 * Without a daemon, sudo may ask for a password. */
void doctor_check(cJSON *checks, const ProcessChoice *choice);
