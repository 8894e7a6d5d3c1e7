/* SPDX-License-Identifier: MIT */
/* Owns the daemon's state, and decides which processes are watched and for whom. */
#pragma once

#include "daemon/detect/detector.h"
#include "daemon/log/log.h"
#include "daemon/metrics/metrics.h"
#include "daemon/monitor/checkpoint.h"
#include "daemon/monitor/hotplug.h"
#include "daemon/monitor/target.h"
#include "daemon/policy/policy.h"

/* One `gfxmon run`: what draws below its process is recorded for its user. */
typedef struct Run {
    char id[CAPTURE_ID_SIZE];
    uid_t uid;
    pid_t pid;
    unsigned counters;
    TAILQ_ENTRY(Run) link;
} Run;

/* A job reads the configuration file into `fresh`, and the loop adopts that if it has no mistake.
 */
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

/* Finish it even if this fails. Its log works from the first, unless memory ran out. */
int monitor_init(Monitor *monitor, Config *config, sd_event *event, Reason *why);

/* Only when it is idle. */
void monitor_finish(Monitor *monitor);

/* Releases what is over. Call it after each turn of the loop. */
void monitor_tidy(Monitor *monitor);

/* Ends all watches and starts no more. */
void monitor_stop(Monitor *monitor);
bool monitor_is_idle(const Monitor *monitor);

Target *monitor_find_target(const Monitor *monitor, pid_t pid);

/* Takes a sighting of @pid, and fails unless @caller may have it watched. Clear it either way. */
int monitor_check_choice(Monitor *monitor, uid_t caller, pid_t pid, Sighting *sighting,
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
void monitor_end_run(Monitor *monitor, Run *run);
bool monitor_run_is_complete(const Monitor *monitor, const char *id);

/* Starts and ends auto-detect's watches after a change of the policy. */
void monitor_apply_policy(Monitor *monitor);

/* Starts reading the configuration again. A file with a mistake changes nothing. */
void monitor_reload(Monitor *monitor);

/* Takes note of all that has happened until now. */
void monitor_catch_up(Monitor *monitor);

/* The same, and has @uid's captures and log written up to now; see monitor_is_settled().
 * Both take EVERY_USER. */
void monitor_sync(Monitor *monitor, uid_t uid);
bool monitor_is_settled(const Monitor *monitor, uid_t uid);
