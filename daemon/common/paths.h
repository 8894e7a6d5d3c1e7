/* SPDX-License-Identifier: MIT */
/* Where things lie. The daemon, a private daemon and the command line share one layout. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#define DEFAULT_CONFIG_FILE "/etc/gfxmon/gfxmond.conf"
#define DEFAULT_STATE_DIRECTORY "/var/lib/gfxmon"
#define DEFAULT_LOG_DIRECTORY "/var/log/gfxmon"

/* Below a user's configuration directory. */
#define AGENT_SETTINGS_FILE "gfxmon/agent.conf"

/* Below a user's runtime directory, or without one their cache. */
#define AGENT_ICONS_DIRECTORY "gfxmon"

/* The folders of the state directory. Each has an entry per user, named by the uid. */
#define STATE_CAPTURES "captures"
#define STATE_OFFSETS "offsets"
#define STATE_PREFERENCES "preferences"

/* A file in the state directory that is locked for as long as the daemon runs. */
#define STATE_BEACON "running"

/* A file in the state directory with the captures that are being recorded. */
#define STATE_CHECKPOINT "watches"

void path_of_user_state(char out[PATH_MAX], const char *state_directory, const char *folder,
                        uid_t uid);
void path_of_capture(char out[PATH_MAX], const char *capture_directory, const char *id);

/* The file with @uid's entries. Root's is the whole log. */
void path_of_log(char out[PATH_MAX], const char *log_directory, uid_t uid);

/* The program @name in the directory of the one that is running. */
int path_of_sibling(char out[PATH_MAX], const char *name);

/* Makes @path with @mode, and the directories above it, where they are missing. */
int path_make_directory(const char *path, mode_t mode);
