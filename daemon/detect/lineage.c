/* SPDX-License-Identifier: MIT */
#include "daemon/detect/lineage.h"

#include <string.h>

#include "daemon/common/text.h"

#define INIT_PID 1

/* The position of a walk that goes back in time, and up from child to parent. */
typedef struct Walk {
    const Lineage *lineage;
    size_t position;
    pid_t pid;
} Walk;

typedef struct Chain {
    char names[LAUNCHERS_MAX][LAUNCHER_NAME_SIZE]; /* the innermost first */
    pid_t pids[LAUNCHERS_MAX];
    size_t count;
    bool past_own; /* the first program that the walk meets is the process's own */
} Chain;

void lineage_add(Lineage *lineage, const Step *step) {
    lineage->steps[lineage->count++ % LINEAGE_STEPS] = *step;
}

void lineage_forget(Lineage *lineage) {
    lineage->count = 0;
}

/*
 * Returns the previous step of the process that the walk has reached, or NULL if none is
 * remembered.
 */
static const Step *step_back(Walk *cursor) {
    const Lineage *lineage = cursor->lineage;

    while (cursor->position > 0 && lineage->count - cursor->position < LINEAGE_STEPS) {
        const Step *step = &lineage->steps[--cursor->position % LINEAGE_STEPS];

        if (step->pid != cursor->pid)
            continue;
        if (step->kind == STEP_FORK)
            cursor->pid = step->parent;
        return step;
    }
    return NULL;
}

bool lineage_descends_from(const Lineage *lineage, pid_t pid, pid_t ancestor) {
    Walk cursor = {lineage, lineage->count, pid};

    if (process_descends_from(pid, ancestor))
        return true;
    while (cursor.pid != ancestor && step_back(&cursor))
        continue;
    return cursor.pid != pid && process_descends_from(cursor.pid, ancestor);
}

static void chain_add(Chain *chain, pid_t pid, const char *name) {
    if (!TAKE_AS(chain->past_own, true) || chain->count == LAUNCHERS_MAX)
        return;

    chain->pids[chain->count] = pid;
    text_escape(chain->names[chain->count], LAUNCHER_NAME_SIZE, name);
    chain->count += chain->count == 0 ||
                    strcmp(chain->names[chain->count], chain->names[chain->count - 1]) != 0;
}

/* A process that has ended cannot be asked for its user, and is given the benefit of the doubt. */
static bool is_launcher(pid_t pid, uid_t owner, pid_t top) {
    Process process;

    return pid > INIT_PID && pid != top &&
           (process_read(pid, &process, NULL, &(Reason){}) < 0 || process.owner == owner);
}

static void walk(Chain *chain, const Lineage *lineage, const Process *process, pid_t top) {
    Walk cursor = {lineage, lineage->count, process->pid};
    const char *renamed = NULL; /* Wine and others set their real name after the exec */
    bool after_exec = false;
    Process living;

    for (const Step *step; (step = step_back(&cursor));) {
        if (step->kind == STEP_FORK && !is_launcher(cursor.pid, process->owner, top))
            return;
        if (step->kind == STEP_EXEC)
            chain_add(chain, step->pid, TAKE(renamed) ?: step->name);
        else if (step->kind == STEP_RENAME && !renamed)
            renamed = step->name;
        after_exec = step->kind == STEP_EXEC;
    }

    /*
     * Ancestors that are older than the lineage come from /proc. That shows a process's current
     * name, which is not the name that it had before an exec.
     */
    for (pid_t pid = after_exec ? process_parent(cursor.pid) : cursor.pid, depth = 0;
         depth < PROCESS_ANCESTORS_MAX && chain->count < LAUNCHERS_MAX &&
         is_launcher(pid, process->owner, top) &&
         process_read(pid, &living, NULL, &(Reason){}) >= 0;
         pid = process_parent(pid), depth++)
        chain_add(chain, pid, living.alias);
}

void lineage_find_launchers(const Lineage *lineage, const Process *process, pid_t top,
                            Origin *origin, pid_t pids[LAUNCHERS_MAX]) {
    Chain chain = {};

    walk(&chain, lineage, process, top);
    memset(origin->launchers, 0, sizeof(origin->launchers));
    for (size_t i = 0; i < chain.count; i++) {
        COPY_STRING(origin->launchers[i], chain.names[chain.count - 1 - i]);
        pids[i] = chain.pids[chain.count - 1 - i];
    }
}
