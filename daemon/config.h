/* SPDX-License-Identifier: MIT */
/* The daemon's settings, from its command line and its configuration file. Constant once read. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "daemon/common/reason.h"

typedef struct Config {
    char state_directory[PATH_MAX];
    char log_directory[PATH_MAX];
    pid_t only_tree; /* or 0 */

    /* A private daemon serves one user, and writes its files as that user. */
    bool private;
    uid_t private_uid;
    gid_t private_gid;

    bool auto_detect;
    bool allow_remote_files;
    uint64_t capture_bytes_per_user;
    uint64_t log_bytes;
} Config;

void config_init(Config *config);

/* Reads the file at @path, or the default file, which may be missing, if that is NULL. */
int config_read(Config *config, const char *path, Reason *why);
