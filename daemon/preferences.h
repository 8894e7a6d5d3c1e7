/* SPDX-License-Identifier: MIT */
/* What each user has chosen for their own programs. It is kept in the state directory. */
#pragma once

#include "daemon/services.h"

typedef struct Preferences Preferences;

/* Reads the disk, so it is for start-up. */
Preferences *preferences_load(const Services *services);
void preferences_free(Preferences *preferences);

bool preferences_get_auto(const Preferences *preferences, uid_t uid);
int preferences_set_auto(Preferences *preferences, uid_t uid, bool on);

/* Whether @uid's choices are on disk. */
bool preferences_are_saved(const Preferences *preferences, uid_t uid);
