/* SPDX-License-Identifier: MIT */
/* Reads the user's MonitorLog entries. It merges the logs of the system's daemon and of private
 * daemons, and follows each across rotations. */
#pragma once

#include "agent/base/places.h"
#include "daemon/common/log-file.h"

typedef struct LogSource {
    const char *path;
    FILE *file;
    bool begun;
} LogSource;

typedef struct LogReader {
    LogSource sources[PLACE_COUNT];
} LogReader;

/* The fields are escaped. */
typedef void LogLineHandler(void *data, char *fields[LOG_FIELD_COUNT]);

/* @reader keeps pointers into @places. */
void log_reader_init(LogReader *reader, const Places *places);
void log_reader_close(LogReader *reader);

/* Passes the entries that are new since the last call to @handler, oldest first. */
int log_reader_read(LogReader *reader, LogLineHandler *handler, void *data, Reason *why);
