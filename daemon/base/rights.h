/* SPDX-License-Identifier: MIT */
/* What the daemon needs to be allowed, and who it was that refused. */
#pragma once

#include "daemon/common/reason.h"

/* Fails unless this process is root, with every capability that the daemon uses. */
int rights_check(Reason *why);

/* Whether kernel lockdown is strict enough to matter. */
bool rights_locked_down(void);

/* Says why @action failed with @error: the cause of a refusal, or else @code. Gives -ECANCELED. */
int rights_explain(Reason *why, int error, ReasonCode code, const char *action);
