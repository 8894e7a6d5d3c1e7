/* SPDX-License-Identifier: MIT */
/* Brings one process's probes up to date with the libraries and function pointers that it has now.
 * A survey is run again whenever either may have changed, and does only what is new. For jobs. */
#pragma once

#include "daemon/attach/probes.h"
#include "daemon/base/services.h"

#define SURVEY_PROBLEMS_MAX 4

typedef struct Survey Survey;

typedef struct SurveyPlan {
    Process process;
    int pidfd;          /* borrowed */
    uid_t rights;       /* the survey stops if this user loses the right to watch the process */
    const Lease *lease; /* borrowed; without one, it only looks */
    bool found_running;
    bool counts_desktop; /* see Slot.desktop */
    bool holds_devices;  /* see Probes */
    bool force;          /* in spite of anti-cheat */
    bool frames_only;    /* no probes on compute calls and marks, which copy the program's memory */
} SurveyPlan;

/* A time in which frames may have gone unseen. */
typedef struct Lapse {
    int64_t from_ns, to_ns;
} Lapse;

typedef struct SurveyResult {
    Reason fatal;                         /* why the process cannot be watched any longer */
    Reason problems[SURVEY_PROBLEMS_MAX]; /* why some frames may not be seen; each is told once */
    size_t problem_count;
    Reason blind;      /* why none will be, unless the process maps more */
    Reason no_returns; /* why calls have no results, in profile depth */
    unsigned apis;     /* those that have a driver or a VM loaded, or a front end probed */
    bool has_driver;
    bool sees_frames; /* a present function has a probe */
    size_t probe_count;
    ProbeKinds probe_kinds;
    pid_t thread;         /* the one that the probes are tied to */
    int64_t moved_ns;     /* when they were tied to it anew, or 0 */
    int64_t restored_ns;  /* when missing breakpoints were put back, or 0 */
    unsigned placed_apis; /* that have got a probe on a present function in this run */
    int64_t placed_ns;    /* when the last of those did */
} SurveyResult;

Survey *survey_new(const Services *services, const SurveyPlan *plan);

/* A shim waits for its probe, so its program can be kept from starting before the sampling has. */
void survey_hold_shims(Survey *survey, bool hold);

/* With @pointers it also looks up the pointers in the process's memory, which takes the inspector.
 */
void survey_run(Survey *survey, bool pointers, SurveyResult *result);

/* Probes on calls that count no longer. Removing them takes long, and must not hold up a survey. */
Probes survey_take_old_probes(Survey *survey);

/* Remembers what is left to learn, so that a program that was too quick for its probes is the last.
 */
void survey_conclude(Survey *survey);

/* Lists the graphics and compute libraries, and the functions that were found in them. Not escaped.
 */
#define SURVEY_LIST_SIZE 400
void survey_list(const Survey *survey, char libraries[SURVEY_LIST_SIZE],
                 char functions[SURVEY_LIST_SIZE]);

/* Whether any probe that it has ever placed lies before these four @bytes of code. That tells a
 * copy of our breakpoint from the program's own. For the loop too, even while the survey runs. */
bool survey_has_breakpoint_before(const Survey *survey, uint32_t bytes);

/* Whether it has perf events; see bpf_system_time_until_quiet_us(). */
bool survey_is_slow_to_free(const Survey *survey);

/* Removes all probes. */
void survey_free(Survey *survey);
