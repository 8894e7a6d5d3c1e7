/* SPDX-License-Identifier: MIT */
/* Each user's own settings: whether auto-detect is on, and their rules. A change applies at once,
 * and a job saves it in the state directory. If saving fails, the change is undone. */
#pragma once

#include "daemon/base/services.h"

typedef struct Preferences Preferences;

/* This reads the disk, so it is for start-up. */
Preferences *preferences_load(const Services *services);
void preferences_free(Preferences *preferences);

bool preferences_get_auto(const Preferences *preferences, uid_t uid);
const Rules *preferences_get_rules(const Preferences *preferences, uid_t uid);

/* These fail only for lack of memory, or with -E2BIG for too many rules. */
int preferences_set_auto(Preferences *preferences, uid_t uid, bool on);
int preferences_set_rule(Preferences *preferences, uid_t uid, const char *pattern, bool ignore);

/* Removes @uid's rule to ignore @pattern, and returns whether there was one. */
bool preferences_remove_ignore(Preferences *preferences, uid_t uid, const char *pattern);

/* Removes all of @uid's settings. */
void preferences_reset(Preferences *preferences, uid_t uid);

/* Whether every change of @uid's has been either saved or undone. */
bool preferences_are_saved(const Preferences *preferences, uid_t uid);

/* Keeps @uid's current settings from being undone, even if they cannot be saved. */
void preferences_keep(Preferences *preferences, uid_t uid);

/* Fails if a change of @uid's has been undone since @since_ns. */
int preferences_check_saved(const Preferences *preferences, uid_t uid, int64_t since_ns,
                            Reason *why);
