/* SPDX-License-Identifier: MIT */
/* The places that a log entry goes to. Any of them can block, so this is for the log's job. */
#pragma once

#include "daemon/base/config.h"
#include "daemon/common/log-file.h"

typedef struct LogOutput {
    const Config *config;
    const Machine *machine;
    bool journal; /* standard error leads there */
    bool failing; /* the files cannot be written, and that has been said */
} LogOutput;

void log_output_init(LogOutput *output, const Config *config, const Machine *machine);
void log_output_write(LogOutput *output, uid_t uid, const LogEntry *entry, bool is_private);

/* Removes the files that are for @uid alone. */
void log_output_erase(LogOutput *output, uid_t uid);
