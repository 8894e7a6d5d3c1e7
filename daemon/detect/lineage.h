/* SPDX-License-Identifier: MIT */
/*
 * Remembers who started whom, to name a program's launchers. /proc forgets a launcher that has
 * exited or has replaced itself, so the latest forks, execs and renames of the whole machine are
 * kept here.
 */
#pragma once

#include "daemon/common/identity.h"

#define LINEAGE_STEPS 4096
#define LINEAGE_NAME_SIZE 16

typedef enum StepKind {
    STEP_FORK,
    STEP_EXEC,
    STEP_RENAME,
} StepKind;

typedef struct Step {
    StepKind kind;
    pid_t pid;
    union {
        pid_t parent;                 /* for STEP_FORK */
        char name[LINEAGE_NAME_SIZE]; /* for the others; not escaped */
    };
} Step;

/* A ring of the latest steps. A zeroed Lineage is empty. */
typedef struct Lineage {
    size_t count;
    Step steps[LINEAGE_STEPS];
} Lineage;

/* Steps must be added in the order of their times. When some were lost, call lineage_forget(). */
void lineage_add(Lineage *lineage, const Step *step);
void lineage_forget(Lineage *lineage);

/* Like process_descends_from(), but also follows parents that have exited. */
bool lineage_descends_from(const Lineage *lineage, pid_t pid, pid_t ancestor);

/*
 * Names the programs that led to @process. Only those of the same user count, and only those below
 * the process @top, unless that is 0.
 */
void lineage_find_launchers(const Lineage *lineage, const Process *process, pid_t top,
                            Origin *origin, pid_t pids[LAUNCHERS_MAX]);
