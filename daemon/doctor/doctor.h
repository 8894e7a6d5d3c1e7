/* SPDX-License-Identifier: MIT */
/* The checks of `gfxmon doctor` that take root. They add to an array of common/checks.h. */
#pragma once

#include "daemon/attach/survey.h"
#include "daemon/common/checks.h"
#include "daemon/monitor/hotplug.h"
#include "daemon/monitor/monitor.h"

/* Tries what the daemon needs of the machine. For jobs. */
void doctor_check_machine(cJSON *checks, const Config *config);

/* Whether this daemon sees every CPU. For the loop. */
void doctor_check_cpus(cJSON *checks, const Hotplug *hotplug);

/* What the daemon knows of a process, copied for a job. */
typedef struct Diagnosis {
    uid_t caller;
    Sighting sighting;
    Reason refusal;      /* why the caller may not have it watched */
    Reason unwatched;    /* why it is not */
    pid_t drawing_child; /* a descendant that has a driver, or 0 */

    Via via;           /* these are of its watch */
    WatchStatus watch; /* The job must not follow its pointer. */
} Diagnosis;

void diagnosis_init(Diagnosis *diagnosis, Monitor *monitor, uid_t caller, pid_t pid);

/* Follows the way from the process to its frames, without touching it, and releases @diagnosis. For
 * jobs. */
void diagnosis_finish(Diagnosis *diagnosis, const Services *services, cJSON *checks);

/* gfxmond --check: all of it, for when no daemon runs. Gives the exit status. */
int doctor_print(const Config *config);
