/* SPDX-License-Identifier: MIT */
/* Decides from a program's names whether it may be watched. The libraries that it has loaded can
 * forbid that too; see detect/traits.h. */
#pragma once

#include "daemon/common/identity.h"
#include "daemon/policy/built-in.h"
#include "daemon/policy/preferences.h"

typedef struct Policy {
    const Config *config;
    Preferences *preferences;
} Policy;

/* Whether the decision may depend on the Identity, which is read from the process's memory. */
bool policy_needs_identity(const Policy *policy, const Process *process, const Origin *origin);

/* Fails if the program is known to have anti-cheat. */
int policy_check_anti_cheat(const Process *process, const Identity *identity, Reason *why);

/* Fails if the program is ignored. The user's own rules come first, then the configuration's, then
 * the built-in ones. */
int policy_check_ignored(const Policy *policy, const Process *process, const Identity *identity,
                         Reason *why);

/* Whether a rule says that the program is to be watched. */
bool policy_insists(const Policy *policy, const Process *process, const Identity *identity);

/* Whether auto-detect is off for the program or ignores it. @identity is NULL until it has been
 * read, and until then the answer is also true if it could depend on the identity. */
bool policy_may_leave_alone(const Policy *policy, const Process *process, const Identity *identity);

/* Returns the last of @rules that matches any of the program's names, or NULL. */
const Rule *policy_match(const Rules *rules, const Process *process, const Identity *identity);

/* Whether @pattern matches any of the program's names. */
bool policy_fits(const char *pattern, const Process *process, const Identity *identity);

/* Adds a rule to the user's own list. */
int policy_add_rule(Policy *policy, uid_t uid, const char *pattern, bool ignore, Reason *why);

/* Removes the user's rule to ignore @pattern, and overrides any other list that has it. */
int policy_unignore(Policy *policy, uid_t uid, const char *pattern, Reason *why);
