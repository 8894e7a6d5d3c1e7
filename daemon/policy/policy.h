/* SPDX-License-Identifier: MIT */
/* Decides from a program's names whether it may be watched. The libraries that it has loaded can
 * forbid that too; see detect/traits.h. */
#pragma once

#include "daemon/common/identity.h"
#include "daemon/policy/preferences.h"

typedef struct Policy {
    const Config *config;
    Preferences *preferences;
} Policy;

/* Auto-detect ignores these patterns unless it is told otherwise. The array ends in NULL. */
extern const char *const policy_built_in[];

/* Whether the decision may depend on the Identity, which is read from the process's memory. */
bool policy_needs_identity(const Policy *policy, const Process *process, const Origin *origin);

/* Fails if the program is known to have anti-cheat. */
int policy_check_anti_cheat(const Process *process, const Identity *identity, Reason *why);

/* Fails if the program is ignored. The user's own rules come first, then the configuration's, then
 * the built-in ones. */
int policy_check_ignored(const Policy *policy, const Process *process, const Identity *identity,
                         Reason *why);

/* Whether auto-detect is off for the program or ignores it. @identity is NULL until it has been
 * read, and until then the answer is also true if it could depend on the identity. */
bool policy_may_leave_alone(const Policy *policy, const Process *process, const Identity *identity);

/* Returns the last of @rules that matches any of the program's names, or NULL. */
const Rule *policy_match(const Rules *rules, const Process *process, const Identity *identity);

/* This is `gfxmon ignore`, or else `gfxmon unignore`, which also overrides the defaults. */
int policy_set_ignored(Policy *policy, uid_t uid, const char *pattern, bool ignore, Reason *why);
