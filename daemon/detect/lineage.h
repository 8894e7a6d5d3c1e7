/* SPDX-License-Identifier: MIT */
/* Who started whom. /proc forgets a launcher that has exited or has replaced itself, so the latest
 * forks, execs and renamings of the whole machine are kept here. */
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
        pid_t parent;                 /* of a fork */
        char name[LINEAGE_NAME_SIZE]; /* not escaped */
    };
} Step;

/* Empty when it is zeroed. */
typedef struct Lineage {
    size_t count;
    Step steps[LINEAGE_STEPS];
} Lineage;

/* Steps come in the order of their times. When some were lost, forget the earlier ones. */
void lineage_add(Lineage *lineage, const Step *step);
void lineage_forget(Lineage *lineage);

/* As process_descends_from(), but also through parents that have ended. */
bool lineage_descends_from(const Lineage *lineage, pid_t pid, pid_t ancestor);

/* Names the programs that led to @process: those of its user, below the process @top, if any. */
void lineage_find_launchers(const Lineage *lineage, const Process *process, pid_t top,
                            Origin *origin, pid_t pids[LAUNCHERS_MAX]);
