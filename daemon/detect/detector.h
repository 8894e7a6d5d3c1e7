/* SPDX-License-Identifier: MIT */
/* Tells what processes do that matters to the monitor: as it happens, from the kernel's perf
 * records, and on request, from /proc. */
#pragma once

#include "daemon/base/job.h"
#include "daemon/detect/feed.h"
#include "daemon/detect/library-cache.h"

typedef struct Detector Detector;

typedef struct DetectorHandlers {
    /* A process has mapped a file as code. @apis has the API's bit if that is a driver or a
     * Java VM. */
    void (*mapped)(void *data, pid_t pid, unsigned apis);
    /* A process has made memory executable, be it a file or not. */
    void (*code)(void *data, pid_t pid, const CodeChange *change);
    /* A scan has found a process that has drivers mapped already. */
    void (*found)(void *data, pid_t pid, unsigned apis);
    /* The news may be older than what /proc has shown of the process: compare @time_ns. */
    void (*executed)(void *data, pid_t pid, int64_t time_ns);
    void (*thread_ended)(void *data, pid_t pid, pid_t thread);
    /* Asks whether a process has a driver, which its children then have without mapping it. */
    bool (*has_driver)(void *data, pid_t pid);
} DetectorHandlers;

/* Scans look only at the descendants of @tree. */
int detector_new(Detector **detector, sd_event *event, Jobs *jobs, LibraryCache *library_cache,
                 pid_t tree, const DetectorHandlers *handlers, void *data, Reason *why);
void detector_free(Detector *detector);

/* Delivers the records that are waiting. */
void detector_catch_up(Detector *detector);

/* Scans @pid, or every process for 0. */
void detector_scan(Detector *detector, pid_t pid);
bool detector_is_scanning(const Detector *detector);

/* Has the files of all later descendants of @pid looked into, and not only of those with windows.
 */
void detector_follow(Detector *detector, pid_t pid);

Feed *detector_feed(const Detector *detector);
const Lineage *detector_lineage(const Detector *detector);
