/* SPDX-License-Identifier: MIT */
/* The daemon's settings. Those from the command line never change; those from the configuration
 * file are replaced by a reload. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "daemon/base/rules.h"
#include "daemon/common/ini-file.h"

typedef struct Config {
    /* These come from the command line. */
    const char *file; /* NULL for the default file, which may be missing */
    char state_directory[PATH_MAX];
    char log_directory[PATH_MAX];
    pid_t only_tree; /* 0 to watch every process */
    bool check;      /* Only check the machine and, unless it is 0, the process check_pid. */
    pid_t check_pid;
    bool debug_option; /* --debug, which no reload turns off */

    /* A private daemon serves one user, and writes its files as that user. */
    bool private;
    uid_t private_uid;
    gid_t private_gid;

    /* These come from the file. A reload can change them, so jobs may read only the atomic ones. */
    _Atomic bool auto_detect, allow_remote_files, debug;
    _Atomic uint64_t capture_bytes, capture_bytes_per_user, log_bytes;
    int64_t capture_age_s;
    Rules rules;
    char metrics_file[INI_FILE_LINE_SIZE]; /* empty if there is none */
    Rules metrics_programs;
} Config;

void config_init(Config *config);
void config_finish(Config *config);

/* Reads config->file. @config must be fresh from config_init(). */
int config_read(Config *config, Reason *why);

/* Moves the settings that @fresh has read from its file into @config. */
void config_adopt(Config *config, Config *fresh);
