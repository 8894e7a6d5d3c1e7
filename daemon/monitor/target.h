/* SPDX-License-Identifier: MIT */
/* A living process that has a driver loaded, or that someone has attached to: its names, and its
 * watch or the reason why it has none. */
#pragma once

#include "daemon/monitor/watch.h"

#define WATCHES_PER_USER_MAX 128
#define TARGETS_PER_USER_MAX 512

typedef struct Monitor Monitor;
typedef struct Naming Naming;

typedef struct Target {
    Monitor *monitor;
    Process process;
    Identity identity;
    Naming *naming; /* until that is complete */
    unsigned apis;
    Watch *watch;    /* its latest, which may have ended, or NULL */
    Reason skipped;  /* why it has none */
    Watch *previous; /* auto-detect's, which goes on until an attach has succeeded */

    int pidfd;
    sd_event_source *exit_source;
    int64_t seen_ns;
    TAILQ_ENTRY(Target) link;
} Target;

/* A process as it is now, held by a descriptor that was opened before it was read. */
typedef struct Sighting {
    Process process;
    int pidfd;
    int64_t time_ns;
} Sighting;

int sighting_take(Sighting *sighting, pid_t pid, Reason *why);
void sighting_clear(Sighting *sighting);

/* Takes over the sighting's descriptor. Its launchers are those below the process @top. */
int target_new(Target **target, Monitor *monitor, Sighting *sighting, pid_t top, Reason *why);
void target_remove(Target *target, ReasonCode code);

/* Starts a watch, unless the policy forbids that. */
int target_watch(Target *target, const WatchRequest *request, Reason *why);

/* The same for a target that nobody has attached to. It logs why not. */
void target_consider(Target *target, const WatchRequest *request);

/* Applies auto-detect's policy anew. */
void target_reconsider(Target *target);

void target_end_previous(Target *target, ReasonCode code);

/* No frame falls between the two captures, and an attach that fails costs nothing. */
void target_settle_takeover(Target *target);

/* The target's watch, unless that has ended. */
Watch *target_active_watch(const Target *target);

/* Returns the active watch if it is @caller's own or @caller is root, or else NULL. */
Watch *target_watch_of(const Target *target, uid_t caller);

/* Why it has none, or REASON_NONE. */
ReasonCode target_idle_code(const Target *target);

/* The same in full, as @caller may know it. */
void target_explain(const Target *target, uid_t caller, Reason *why);
