/* SPDX-License-Identifier: MIT */
/* Owns the daemon's state, and decides which processes are watched and for whom. */
#pragma once

#include "daemon/detect/detector.h"
#include "daemon/preferences.h"
#include "daemon/watch.h"

#define WATCHES_PER_USER_MAX 128
#define TARGETS_PER_USER_MAX 512

/* For monitor_is_settled(). */
#define EVERY_USER ((uid_t)-1)

typedef struct Monitor Monitor;

/* A living process that has a driver loaded, or that someone has attached to. */
typedef struct Target {
    Monitor *monitor;
    Process process;
    unsigned apis;
    Watch *watch;       /* its latest, which may have ended, or NULL */
    ReasonCode skipped; /* why it has none */
    Watch *previous;    /* auto-detect's, which goes on until an attach has succeeded */

    int pidfd;
    sd_event_source *exit_source;
    int64_t seen_ns;
    TAILQ_ENTRY(Target) link;
} Target;

/* One `gfxmon run`: what draws below its process is recorded for its user. */
typedef struct Run {
    char id[CAPTURE_ID_SIZE];
    uid_t uid;
    pid_t pid;
    TAILQ_ENTRY(Run) link;
} Run;

struct Monitor {
    Services services;
    Detector *detector;
    Preferences *preferences;
    TAILQ_HEAD(, Target) targets;
    TAILQ_HEAD(, Watch) watches;
    TAILQ_HEAD(, Run) runs;
    bool stopping;

    WatchListener *listener;
    void *listener_data;
};

/* Finish it even if this fails. Its log works from the first, unless memory ran out. */
int monitor_init(Monitor *monitor, const Config *config, sd_event *event, Reason *why);

/* Only when it is idle. */
void monitor_finish(Monitor *monitor);

/* Releases what is over. Call it after each turn of the loop. */
void monitor_tidy(Monitor *monitor);

/* Ends all watches and starts no more. */
void monitor_stop(Monitor *monitor);
bool monitor_is_idle(const Monitor *monitor);

/* These two give a watch that the caller holds, and lets go with `holders--`. */
int monitor_attach(Monitor *monitor, uid_t caller, pid_t pid, uint64_t duration_us, Watch **watch,
                   Reason *why);
int monitor_detach(Monitor *monitor, uid_t caller, pid_t pid, Watch **watch, Reason *why);

Run *monitor_begin_run(Monitor *monitor, uid_t caller, pid_t pid);
void monitor_end_run(Monitor *monitor, Run *run);
bool monitor_run_is_complete(const Monitor *monitor, const char *id);

int monitor_set_auto(Monitor *monitor, uid_t uid, bool on);

/* Takes note of all that has happened until now. */
void monitor_catch_up(Monitor *monitor);

/* The same, and has @uid's captures and log written up to now; see monitor_is_settled(). */
void monitor_sync(Monitor *monitor, uid_t uid);
bool monitor_is_settled(const Monitor *monitor, uid_t uid);

/* The target's watch, unless that has ended. */
Watch *target_active_watch(const Target *target);
