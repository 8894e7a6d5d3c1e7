/* SPDX-License-Identifier: MIT */
/* Checks the daemon's privileges, and finds out what has denied it an operation. */
#pragma once

#include "daemon/common/reason.h"

/* Fails unless this process is root, with every capability that the daemon uses. */
int rights_check(Reason *why);

/* Whether Linux's lockdown mode is strict enough to forbid gfxmon's probes. */
bool rights_locked_down(void);

/* Explains why @action failed with @error. The reason is a missing privilege, lockdown or a
 * security policy if one of those fits, and otherwise @code. Always returns -ECANCELED. */
int rights_explain(Reason *why, int error, ReasonCode code, const char *action);
