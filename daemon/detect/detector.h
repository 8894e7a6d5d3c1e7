/* SPDX-License-Identifier: MIT */
/*
 * The detector tells the monitor which processes have a graphics or compute driver, and when they
 * map code, exec or lose a thread. It hears of these things as they happen from perf records
 * (feed.h), and finds processes that were running already by scanning /proc (scanner.h).
 */
#pragma once

#include "daemon/base/job.h"
#include "daemon/detect/feed.h"
#include "daemon/detect/library-cache.h"

typedef struct Detector Detector;

typedef struct DetectorHandlers {
    /*
     * A process has mapped a file as code. If the file is a driver or a Java VM, @apis has that
     * API's bit.
     */
    void (*mapped)(void *data, pid_t pid, unsigned apis);
    /* A process has made memory executable, whether or not a file is behind it. */
    void (*code)(void *data, pid_t pid, const CodeChange *change);
    /* A scan has found a process that has drivers mapped already. */
    void (*found)(void *data, pid_t pid, unsigned apis);
    /*
     * A process has called exec. /proc may have shown the new program already, so compare @time_ns.
     */
    void (*executed)(void *data, pid_t pid, int64_t time_ns);
    void (*thread_ended)(void *data, pid_t pid, pid_t thread);
    /* Asks whether a process has a driver, which its children then inherit without mapping it. */
    bool (*has_driver)(void *data, pid_t pid);
} DetectorHandlers;

/* Scans of all processes look only at the descendants of @tree, unless that is 0. */
int detector_new(Detector **detector, sd_event *event, Jobs *jobs, LibraryCache *library_cache,
                 pid_t tree, const DetectorHandlers *handlers, void *data, Reason *why);
void detector_free(Detector *detector);

/* Calls the handlers for the perf records that are waiting. */
void detector_catch_up(Detector *detector);

/* Scans @pid, or every process if that is 0. */
void detector_scan(Detector *detector, pid_t pid);
bool detector_is_scanning(const Detector *detector);

/*
 * Has every later descendant of @pid searched for drivers with unknown names. Otherwise only
 * processes with a display library are.
 */
void detector_follow(Detector *detector, pid_t pid);

Feed *detector_feed(const Detector *detector);
const Lineage *detector_lineage(const Detector *detector);
