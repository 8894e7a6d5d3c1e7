/* SPDX-License-Identifier: MIT */
/* What each user has chosen for their own programs. It is kept in the state directory. */
#pragma once

#include "daemon/base/services.h"

typedef struct Preferences Preferences;

/* Reads the disk, so it is for start-up. */
Preferences *preferences_load(const Services *services);
void preferences_free(Preferences *preferences);

bool preferences_get_auto(const Preferences *preferences, uid_t uid);
const Rules *preferences_get_rules(const Preferences *preferences, uid_t uid);

/* These fail only for lack of memory, or with -E2BIG for too many rules. */
int preferences_set_auto(Preferences *preferences, uid_t uid, bool on);
int preferences_set_rule(Preferences *preferences, uid_t uid, const char *pattern, bool ignore);

/* Whether @uid had a rule to ignore @pattern. */
bool preferences_remove_ignore(Preferences *preferences, uid_t uid, const char *pattern);

/* As if @uid had never chosen. */
void preferences_reset(Preferences *preferences, uid_t uid);

/* Whether none of @uid's changes is on its way to the disk. Those that do not get there are undone.
 */
bool preferences_are_saved(const Preferences *preferences, uid_t uid);

/* Keeps @uid's choices as they are now until the daemon ends, even if they cannot be saved. */
void preferences_insist(Preferences *preferences, uid_t uid);

/* Fails if an undoing has happened since @since_ns. */
int preferences_check_saved(const Preferences *preferences, uid_t uid, int64_t since_ns,
                            Reason *why);
