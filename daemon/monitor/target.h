/* SPDX-License-Identifier: MIT */
/* A target is a living process that has loaded a driver, or that someone has attached to. It has
 * the process's names, and either its watch or the reason why it has none. A watch can outlive its
 * target, because the recorder still has to finish the file. */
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
    Naming *naming; /* the job that is reading the identity, or NULL once that is done */
    unsigned apis;  /* the APIs whose drivers the detector has seen */
    Watch *watch;   /* the latest watch, which may have ended, or NULL */
    Reason skipped; /* why `watch` is NULL */

    /* When someone attaches, auto-detect's watch goes on here until the attach has succeeded. So no
     * frame falls between the two captures, and an attach that fails loses nothing. */
    Watch *previous;

    int pidfd;
    sd_event_source *exit_source;
    int64_t seen_ns;
    TAILQ_ENTRY(Target) link;
} Target;

/* A handle is what /proc says about a process, with a pidfd that was opened before /proc was read.
 * While that pidfd's process lives, the data cannot be of another process with the same pid. */
typedef struct ProcessHandle {
    Process process;
    int pidfd;
    int64_t time_ns;
} ProcessHandle;

/* Close the handle even if opening fails. */
int process_handle_open(ProcessHandle *handle, pid_t pid, Reason *why);
void process_handle_close(ProcessHandle *handle);

/* Takes over the handle's pidfd. Only the ancestors below the process @top count as launchers. */
int target_new(Target **target, Monitor *monitor, ProcessHandle *handle, pid_t top, Reason *why);

/* Ends the target's watches with @code, and frees it. */
void target_remove(Target *target, ReasonCode code);

/* Starts a watch, unless the policy forbids it. */
int target_watch(Target *target, const WatchRequest *request, Reason *why);

/* Does the same for auto-detect or a run, where no caller waits, so it logs why there is none. */
void target_consider(Target *target, const WatchRequest *request);

/* Starts or ends auto-detect's watch after the policy has changed. */
void target_reconsider(Target *target);

void target_end_previous(Target *target, ReasonCode code);

/* Ends the previous watch if the attach has succeeded, or goes back to it if that has failed. */
void target_settle_takeover(Target *target);

/* Returns the target's watch, or NULL if it has none or that has ended. */
Watch *target_active_watch(const Target *target);

/* Returns the active watch if it is @caller's own or @caller is root, or else NULL. */
Watch *target_watch_of(const Target *target, uid_t caller);

/* Returns why the target has no active watch, or REASON_NONE. */
ReasonCode target_idle_code(const Target *target);

/* Whether auto-detect leaves the target alone because its libraries show that it is no game. */
bool target_is_no_game(const Target *target);

/* Says why @caller has no watch on the target, without revealing another user's. */
void target_explain(const Target *target, uid_t caller, Reason *why);
