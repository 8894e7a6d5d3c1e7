/* SPDX-License-Identifier: MIT */
/* The daemon's state and log directories. These functions touch the disk, so they may be called
 * only at start-up and from jobs. */
#pragma once

#include "daemon/base/config.h"

/* A private daemon's directories belong to its user. Within a STORE_SCOPE the calling thread opens
 * files with that user's rights, so that no link in there can lead root to another file. */
const Config *store_enter(const Config *config);
void store_leavep(const Config **config);
#define STORE_SCOPE(config) \
    _cleanup_(store_leavep) __attribute__((unused)) const Config *store_scope = store_enter(config)

/* Creates the directories, and makes their paths in @config absolute. */
int store_prepare(Config *config, Reason *why);

/* Locks the file by which shims know that a daemon is running and worth waiting for. Returns the
 * descriptor that holds the lock, or -1. */
int store_lock_running(const Config *config);

/* Creates the directory for @uid's captures, and hands it to that user. Root never looks inside. */
int store_prepare_captures(const Config *config, uid_t uid, Reason *why);

/* Finds the file with the log entries that @uid may read. */
void store_log_path(char out[PATH_MAX], const Config *config, uid_t uid);

/* Replaces the file at @path atomically. */
int store_replace_file(const char *path, const void *data, size_t size, mode_t mode);
