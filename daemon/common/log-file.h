/* SPDX-License-Identifier: MIT */
/* The format of the MonitorLog on disk: one entry per line, with tabs between its fields. */
#pragma once

#include <stdint.h>

#include "daemon/common/capture-info.h"

#define LOG_SIZE_DEFAULT (UINT64_C(1) << 20)

/* A full log is renamed with this suffix, replacing the one that was rotated before. */
#define LOG_ROTATED_SUFFIX ".1"

typedef struct LogEntry {
    int64_t time_ns; /* CLOCK_REALTIME */
    pid_t pid;       /* 0 if the entry is about no process */
    Via via;
    char executable[PROCESS_PATH_SIZE];
    char run[CAPTURE_ID_SIZE]; /* sent on the bus, but not written to the file */
    Reason reason;
} LogEntry;

/* The fields of a line, in order. A field without a value is "-". */
typedef enum LogField {
    LOG_FIELD_TIME,
    LOG_FIELD_LEVEL,
    LOG_FIELD_CODE,
    LOG_FIELD_PID,
    LOG_FIELD_EXECUTABLE,
    LOG_FIELD_VIA,
    LOG_FIELD_MESSAGE,
    LOG_FIELD_FIX,
    LOG_FIELD_COUNT,
} LogField;

#define LOG_LINE_SIZE 2048

void log_line_format(char line[LOG_LINE_SIZE], const LogEntry *entry);

/*
 * Splits @line into its fields. Returns false for a header, and for anything else that is no entry.
 */
bool log_line_split(char *line, char *fields[LOG_FIELD_COUNT]);

/*
 * Appends @entry to the file at @path, and rotates the file at @max_size. A new file gets a header
 * about @machine, and only @owner may read it.
 */
int log_file_append(const char *path, uid_t owner, uint64_t max_size, const Machine *machine,
                    const LogEntry *entry);
