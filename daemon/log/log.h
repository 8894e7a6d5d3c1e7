/* SPDX-License-Identifier: MIT */
/* The MonitorLog: it folds repeats, limits each user's rate, and writes behind the loop's back to
 * the files and to the journal or standard error. */
#pragma once

#include "daemon/base/config.h"
#include "daemon/base/job.h"
#include "daemon/common/log-file.h"

/* A user's entries: so many at once, and so many more a second. */
#define LOG_BURST 1000
#define LOG_PER_SECOND 100

typedef struct Log Log;

/* Whose entry it is, and what about. Root reads everyone's. */
typedef struct LogSubject {
    uid_t uid;
    Via via;
    pid_t pid;              /* or 0 */
    const char *executable; /* escaped, or NULL */
    const char *run;        /* or NULL */
    bool is_private; /* its user has not let gfxmon watch it, so only they learn which program it is
                      */
} LogSubject;

typedef void LogListener(void *data, uid_t uid, const LogEntry *entry);

Log *log_new(sd_event *event, Jobs *jobs, const Config *config, const Machine *machine);

/* Writes what is left on the calling thread. No job of the log's may be running. */
void log_free(Log *log);

void log_set_listener(Log *log, LogListener *listener, void *data);
void log_add(Log *log, const LogSubject *subject, const Reason *reason);

/* Writes out the counts of @uid's repeated and dropped entries, which it would hold back longer. */
void log_flush(Log *log, uid_t uid);

/* Has @uid's own files removed, after the entries so far. Root's is the whole log, which stays.
 * Gives false if there is no room to queue that. */
bool log_erase(Log *log, uid_t uid);

/* Whether every entry is in its files. */
bool log_is_written(const Log *log);
