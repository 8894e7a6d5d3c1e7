/* SPDX-License-Identifier: MIT */
/* The daemon's settings, from its command line and its configuration file. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "daemon/base/rules.h"
#include "daemon/common/ini-file.h"

typedef struct Config {
    /* From the command line, and constant. */
    const char *file; /* or NULL for the default, which may be missing */
    char state_directory[PATH_MAX];
    char log_directory[PATH_MAX];
    pid_t only_tree; /* or 0 */
    bool check;      /* only say what would stop an attach, and to the process check_pid, if any */
    pid_t check_pid;
    bool debug_option; /* --debug, which no reload turns off */

    /* A private daemon serves one user, and writes its files as that user. */
    bool private;
    uid_t private_uid;
    gid_t private_gid;

    /* From the file, which may be read again. Jobs use none of these but the atomic ones. */
    _Atomic bool auto_detect, allow_remote_files, debug;
    _Atomic uint64_t capture_bytes, capture_bytes_per_user, log_bytes;
    int64_t capture_age_s;
    Rules rules;
    char metrics_file[INI_FILE_LINE_SIZE]; /* or empty */
    Rules metrics_programs;
} Config;

void config_init(Config *config);
void config_finish(Config *config);

/* Reads config->file into a configuration that is new. */
int config_read(Config *config, Reason *why);

/* Moves what @fresh has from its file into @config. */
void config_adopt(Config *config, Config *fresh);
