/* SPDX-License-Identifier: MIT */
/* Whether a program may be watched, by its names. Its libraries have a say too: detect/traits.h. */
#pragma once

#include "daemon/common/identity.h"
#include "daemon/policy/preferences.h"

typedef struct Policy {
    const Config *config;
    Preferences *preferences;
} Policy;

/* What auto-detect ignores unless it is told otherwise. It ends in NULL. */
extern const char *const policy_built_in[];

/* Whether the verdict may depend on what only the process's memory tells of its identity. */
bool policy_needs_identity(const Policy *policy, const Process *process, const Origin *origin);

int policy_check_anti_cheat(const Process *process, const Identity *identity, Reason *why);

/* The user's own rules count first, then the configuration's, then the built-in ones. */
int policy_check_ignored(const Policy *policy, const Process *process, const Identity *identity,
                         Reason *why);

/* Whether auto-detect is off for the program or ignores it. While its @identity is yet to be read,
 * that is NULL, and this is also true if the answer depends on it. */
bool policy_may_leave_alone(const Policy *policy, const Process *process, const Identity *identity);

/* The last of @rules that fits anything that the program goes by, or NULL. */
const Rule *policy_match(const Rules *rules, const Process *process, const Identity *identity);

/* `gfxmon ignore`, and without @ignore its undo, which also overrides the defaults. */
int policy_set_ignored(Policy *policy, uid_t uid, const char *pattern, bool ignore, Reason *why);
