/* SPDX-License-Identifier: MIT */
/* The MonitorLog. Every entry belongs to one user. It goes to that user's file, to root's file, to
 * the journal or standard error, and to the bus. The log counts repeats instead of writing them,
 * limits each user's rate, and writes from a job so that a slow disk never holds up the loop. */
#pragma once

#include "daemon/base/services.h"
#include "daemon/common/log-file.h"

/* Whose entry it is, and which process it is about. */
typedef struct LogSubject {
    uid_t uid;
    Via via;
    pid_t pid;              /* or 0 */
    const char *executable; /* escaped, or NULL */
    const char *run;        /* or NULL */

    /* The user has not let gfxmon watch this program, so only their own file names it. */
    bool is_private;
} LogSubject;

Log *log_new(const Services *services);

/* Writes the remaining entries on the calling thread. The log's job must not be running. */
void log_free(Log *log);

void log_add(Log *log, const LogSubject *subject, const Reason *reason);

/* Check this before formatting an entry of LEVEL_DEBUG, so that debugging is free while off. */
static inline bool log_is_debugging(const Services *services) {
    return services->config->debug || services->config->debug_option;
}

/* Writes the counts of @uid's repeated and dropped entries now instead of later. */
void log_flush(Log *log, uid_t uid);

/* Queues the removal of @uid's own files. Root's file is the whole log, and is never removed.
 * Returns false if the queue is full. */
bool log_erase(Log *log, uid_t uid);

/* Whether every entry so far is in its files. */
bool log_is_written(const Log *log);
