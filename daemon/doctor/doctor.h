/* SPDX-License-Identifier: MIT */
/* The checks of `gfxmon doctor` that need root. Each adds its findings to a JSON array in the form
 * of common/checks.h. */
#pragma once

#include "daemon/common/checks.h"
#include "daemon/monitor/monitor.h"

/* Tries out what the daemon needs of the machine. This may block, so only jobs may call it. */
void doctor_check_machine(cJSON *checks, const Config *config);

/* Checks that this daemon sees every CPU. Call it on the loop. */
void doctor_check_cpus(cJSON *checks, const Hotplug *hotplug);

/* A diagnosis is a copy, for a job, of what the monitor knows about one process. */
typedef struct Diagnosis {
    uid_t caller;
    ProcessHandle handle;
    Reason refusal;      /* why the caller may not watch the process */
    Reason unwatched;    /* why it has no watch */
    pid_t drawing_child; /* a descendant that has a driver, or 0 */
    Via via;             /* how its watch was asked for, or 0 without one */
    Reason silence;      /* how it is known to draw without frames */
    WatchStatus watch;   /* The job must not follow the pointer in this. */
} Diagnosis;

/* Call this on the loop. */
void diagnosis_init(Diagnosis *diagnosis, Monitor *monitor, uid_t caller, pid_t pid);

/* Checks each step from the process to its frames without placing a probe, and releases @diagnosis.
 * This may block, so only jobs may call it. */
void diagnosis_finish(Diagnosis *diagnosis, const Services *services, cJSON *checks);

/* This is `gfxmond --check`: it prints the checks without a daemon. Returns the exit status. */
int doctor_print(const Config *config);
