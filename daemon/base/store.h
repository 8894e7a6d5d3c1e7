/* SPDX-License-Identifier: MIT */
/* The daemon's state and log directories. All of this touches the disk: it is for start-up and for
 * jobs. */
#pragma once

#include "daemon/base/config.h"

/* A private daemon's directories are its user's. Between these two calls the calling thread uses
 * files with that user's rights, so no link in there can lead root anywhere. */
const Config *store_enter(const Config *config);
void store_leavep(const Config **config);
#define STORE_SCOPE(config) \
    _cleanup_(store_leavep) __attribute__((unused)) const Config *store_scope = store_enter(config)

/* Makes the directories, and makes their paths in @config absolute. */
int store_prepare(Config *config, Reason *why);

/* Gives the descriptor that keeps STATE_BEACON locked, or -1. Shims do not wait without it. */
int store_light_beacon(const Config *config);

/* Makes the directory for @uid's captures and gives it away. Root never goes inside. */
int store_prepare_captures(const Config *config, uid_t uid, Reason *why);

/* The file with the log entries that @uid may read. */
void store_log_path(char out[PATH_MAX], const Config *config, uid_t uid);

/* Writes the file at @path whole or not at all. */
int store_replace_file(const char *path, const void *data, size_t size, mode_t mode);
