/* SPDX-License-Identifier: MIT */
/* The monitor owns all of the daemon's state. It keeps a Target for each process that the detector
 * reports or a user names, and decides which of them get a Watch, and for whom. */
#pragma once

#include "daemon/log/log.h"
#include "daemon/metrics/metrics.h"
#include "daemon/monitor/checkpoint.h"
#include "daemon/monitor/hotplug.h"
#include "daemon/policy/policy.h"

/* A run is one `gfxmon run`. Its process's descendants are recorded for its user. */
typedef struct Run {
    char id[CAPTURE_ID_SIZE];
    uid_t uid;
    pid_t pid;
    unsigned counters;
    bool input_latency;
    TAILQ_ENTRY(Run) link;
} Run;

/* A job reads the configuration file into `fresh`, and the loop adopts it if it has no mistake. */
typedef struct Reload {
    Config *config;
    Config fresh;
    Job job;
    Reason outcome; /* of the latest reload; valid while the job is not running */
    bool again;     /* Another reload was asked for while the job ran. */
} Reload;

struct Monitor {
    Services services;
    Detector *detector;
    Hotplug hotplug;
    Policy policy;
    TAILQ_HEAD(, Target) targets;
    Watch **watches; /* The monitor holds a reference to each watch until it is over. */
    size_t watch_count;
    TAILQ_HEAD(, Run) runs;
    Checkpoint checkpoint;
    Reload reload;
    bool stopping;
};

/* Stop and finish the monitor even if this fails. Its log works anyway, unless memory ran out. */
int monitor_init(Monitor *monitor, Config *config, sd_event *event, Reason *why);

/* Ends all watches, and starts no more. */
void monitor_stop(Monitor *monitor);

/* Whether no watch is left and no job is running. */
bool monitor_is_idle(const Monitor *monitor);

/* The monitor must be stopped and idle. */
void monitor_finish(Monitor *monitor);

/* Acts on the watches that have ended, and drops those that are over. Call it after each turn of
 * the loop. */
void monitor_tidy(Monitor *monitor);

Target *monitor_find_target(const Monitor *monitor, pid_t pid);

/* Opens @pid, and fails unless @caller may have it watched. Close @handle either way. */
int monitor_open_process(Monitor *monitor, uid_t caller, pid_t pid, ProcessHandle *handle,
                         Reason *why);

/* Logs @why about @process for the request's owner, and counts it if it is a failure. */
void monitor_log(Monitor *monitor, const Process *process, const WatchRequest *request,
                 const Reason *why);

/* Logs a decision while debugging. Otherwise the arguments are not even evaluated. */
#define monitor_debug(monitor, process, request, ...)                 \
    do {                                                              \
        Reason decision;                                              \
        if (log_is_debugging(&(monitor)->services)) {                 \
            reason_set(&decision, REASON_DECISION_MADE, __VA_ARGS__); \
            monitor_log(monitor, process, request, &decision);        \
        }                                                             \
    } while (0)

/* Logs and counts that @caller's attach to @process has failed. */
void monitor_refuse_attach(Monitor *monitor, uid_t caller, const Process *process,
                           const Reason *why);

/* On success, these two return a reference to the watch in *@watch. */
int monitor_attach(Monitor *monitor, pid_t pid, const WatchRequest *request, Watch **watch,
                   Reason *why);
int monitor_detach(Monitor *monitor, uid_t caller, pid_t pid, Watch **watch, Reason *why);

int monitor_begin_run(Monitor *monitor, uid_t caller, pid_t pid, Run **run, Reason *why);

/* Treats process @pid, which must belong to @run, as if it had loaded a driver. */
int monitor_add_to_run(Monitor *monitor, const Run *run, pid_t pid, Reason *why);

/* Ends the run's watches, and frees @run. */
void monitor_end_run(Monitor *monitor, Run *run);

/* Whether the captures and log entries of the run @id are all written. */
bool monitor_run_is_complete(const Monitor *monitor, const char *id);

/* This is `gfxmon ignore`, or else `gfxmon unignore`, which also overrides the defaults. */
int monitor_set_ignored(Monitor *monitor, uid_t uid, const char *pattern, bool ignore, Reason *why);

/* Starts and ends auto-detect's watches after a change of the policy. */
void monitor_apply_policy(Monitor *monitor);

/* Starts reading the configuration again. A file with a mistake changes nothing. */
void monitor_reload(Monitor *monitor);

/* Handles the events that are waiting, so that the monitor knows all that has happened so far. */
void monitor_catch_up(Monitor *monitor);

/* monitor_sync() catches up, and asks for @uid's captures and log to be written up to now.
 * monitor_is_settled() says whether they have been. Both accept EVERY_USER. */
void monitor_sync(Monitor *monitor, uid_t uid);
bool monitor_is_settled(const Monitor *monitor, uid_t uid);
