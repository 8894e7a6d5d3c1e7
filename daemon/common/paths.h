/* SPDX-License-Identifier: MIT */
/*
 * Where gfxmon keeps its files. The daemon, a private daemon and the command line share one layout.
 */
#pragma once

#include <limits.h>
#include <stdio.h>
#include <sys/types.h>

#define DEFAULT_CONFIG_FILE "/etc/gfxmon/gfxmond.conf"
#define DEFAULT_STATE_DIRECTORY "/var/lib/gfxmon"
#define DEFAULT_LOG_DIRECTORY "/var/log/gfxmon"

/* This is relative to a user's configuration directory. */
#define AGENT_SETTINGS_FILE "gfxmon/agent.conf"

/* This is relative to a user's runtime directory, or else to their cache directory. */
#define AGENT_ICONS_DIRECTORY "gfxmon"

/* The folders of the state directory. Each has one entry per user, named by the uid. */
#define STATE_CAPTURES "captures"
#define STATE_OFFSETS "offsets"
#define STATE_PREFERENCES "preferences"

/* A file in the state directory that is locked for as long as the daemon runs. */
#define STATE_LOCK_FILE "running"

/* A file in the state directory that lists the captures that are being recorded. */
#define STATE_CHECKPOINT "watches"

void path_of_user_state(char out[PATH_MAX], const char *state_directory, const char *folder,
                        uid_t uid);
void path_of_capture(char out[PATH_MAX], const char *capture_directory, const char *id);

/* The log with the entries of @uid. Root's log has everyone's entries. */
void path_of_log(char out[PATH_MAX], const char *log_directory, uid_t uid);

/* The path of the program @name, in the directory of the running program. */
int path_of_sibling(char out[PATH_MAX], const char *name);

/* Creates the directory @path with @mode, and its parents, where they are missing. */
int path_make_directory(const char *path, mode_t mode);

/* Opens the file @name in @directory for reading. Returns NULL, with errno set, if that fails. */
FILE *path_open_stream(int directory, const char *name);
