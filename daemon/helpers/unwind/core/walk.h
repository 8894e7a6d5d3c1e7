/* SPDX-License-Identifier: MIT */
/* Walks from a thread's registers and a copy of its stack to the list of its calls. Native code is
 * unwound by its DWARF tables, or else by its frame pointers. Any other code belongs to a Runtime,
 * such as the Java VM or Wine, which knows its own frames. */
#pragma once

#include "daemon/helpers/unwind/core/cursor.h"
#include "daemon/helpers/unwind/core/space.h"
#include "daemon/protocol/outbox.h"
#include "include/runtimes.h"

#define WALK_DEPTH_MAX 500

typedef struct Walk {
    Space *space;
    int64_t time_ns;   /* when the stack was copied */
    uint64_t boundary; /* where this stack ends, if another continues it; or 0 */
    uint64_t address;  /* of the instruction that the current step starts from */
    Spot *here;        /* what lies at that address, once walk_here() has looked it up */

    Spot *spots[WALK_DEPTH_MAX];   /* the calls so far, the innermost first */
    Extent frames[WALK_DEPTH_MAX]; /* each call's part of the stack, until finish() */
    size_t count;
    bool whole; /* the walk has reached the thread's start */
} Walk;

/* What one step from a function to its caller has found. */
typedef struct Step {
    Outcome outcome;
    bool is_code;  /* the step started in known code, and not at some stray word */
    bool is_guess; /* no table described the frame, so the caller may be wrong */
} Step;

/* The code of a runtime that is starting or running comes and goes, so its stacks must not wait. */
typedef enum RuntimeState {
    RUNTIME_ABSENT, /* or it cannot be read */
    RUNTIME_STARTING,
    RUNTIME_RUNNING,
} RuntimeState;

/* What the unwinder asks of a runtime. Every member is optional. There is one unwinder for each
 * process, so a runtime keeps its state to itself. include/runtimes.h lists them all. */
typedef struct Runtime {
    /* Looks for the runtime in the process, tells the capture of it, and gets ready for a stack
     * from @time_ns. */
    RuntimeState (*detect)(Space *space, Outbox *outbox, int64_t time_ns);

    /* If the cursor is in this runtime's code, adds the calls of that frame to @walk, moves the
     * cursor to the caller, and returns true. */
    bool (*step)(Walk *walk, Cursor *cursor, Outcome came_by, Step *step);

    /* Tells whether a call in the runtime's generated code can return to @address. */
    bool (*follows_call)(uint64_t address);

    /* Where the runtime runs native code on a stack of its own, this sets @outer to the program's
     * stack, and returns the address at which the native one ends. Otherwise it returns 0. */
    uint64_t (*find_outer_stack)(const StackEvidence *record, size_t size, Cursor *outer);

    /* Names a function in a file of the runtime's own format, as symbols_find_name() does. */
    char *(*name_function)(Module *module, uint64_t address, Extent *extent);

    /* Finds the source line in such a file, as symbols_find_line() does. */
    const char *(*find_line)(Module *module, uint64_t address, int *line);

    /* Names the thread whose stack has @address. *@hint is the runtime's to keep for that thread.
     * On failure @out stays unchanged. */
    bool (*name_thread)(uint64_t address, uint64_t *hint, char *out, size_t size);

    /* Where the runtime keeps a thread's calls on its heap, detect() fills in this plan, once. */
    const CallListPlan *call_list;

    /* Adds calls to a walk that has ended, or removes some. @size is that of the whole record. */
    void (*finish)(Walk *walk, const StackEvidence *record, size_t size);
} Runtime;

#define DECLARE_RUNTIME(name, ...) extern const Runtime name##_runtime;
RUNTIMES(DECLARE_RUNTIME)

/* The table ends in NULL. */
extern const Runtime *const runtimes[];

#define FOREACH_RUNTIME(runtime) \
    for (const Runtime *const *row = runtimes, *runtime; (runtime = *row); row++)

/* Fills in @walk. @size is that of the whole record. */
void walk_stack(Walk *walk, Space *space, const StackEvidence *record, size_t size);

/* Returns a cursor at the innermost call of @record. */
Cursor cursor_at(const StackEvidence *record);

/* Returns the list in @record, which has @count calls, or NULL. */
const CallListCopy *walk_find_call_list(const StackEvidence *record, size_t size, size_t *count);

static inline Spot *walk_here(Walk *walk) {
    return walk->here ?: (walk->here = space_find(walk->space, walk->address, walk->time_ns));
}

/* Steps by DWARF's call frame information. cfi.c */
Outcome cfi_step(Cursor *cursor, Dwarf_Frame *rules);
