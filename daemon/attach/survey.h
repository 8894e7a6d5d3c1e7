/* SPDX-License-Identifier: MIT */
/* Brings one process's probes up to date with the libraries and function pointers that it has now.
 * A survey is run again whenever either may have changed, and does only what is new. For jobs. */
#pragma once

#include "daemon/attach/kernel.h"
#include "daemon/config.h"

#define SURVEY_PROBLEMS_MAX 4

typedef struct Survey Survey;

typedef struct SurveyResult {
    Reason fatal;                         /* why the process cannot be watched any longer */
    Reason problems[SURVEY_PROBLEMS_MAX]; /* why some frames may not be seen */
    size_t problem_count;
    unsigned apis; /* those that have a driver loaded or a front end probed */
    bool has_driver;
    bool sees_frames; /* some present function has a probe */
    pid_t thread;     /* the one that the probes are tied to */
    int64_t moved_ns; /* when they were tied to it anew, or 0 */
} SurveyResult;

/* Borrows @pidfd and @lease. It stops if @owner loses the right to watch the process. */
Survey *survey_new(const Config *config, const Process *process, int pidfd, uid_t owner,
                   const Lease *lease);

/* With @pointers, or the first time, it also looks up the pointers in the process's memory. */
void survey_run(Survey *survey, bool pointers, SurveyResult *result);

/* Remembers what is left to learn, so that a program that was too quick for its probes is the last.
 */
void survey_conclude(Survey *survey);

/* Removes all probes. */
void survey_free(Survey *survey);
