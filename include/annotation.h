/* SPDX-License-Identifier: MIT */
/* A shim records nothing. It passes a Mark to a function that is empty, and the daemon probes that.
 */
#pragma once

#include <linux/types.h>

#define MARK_FUNCTION "gfxmon_mark"

/* How many milliseconds a shim waits for its probe when it is loaded; and, if the second is
 * set, only while a daemon has that file locked. */
#define SHIM_WAIT_VARIABLE "GFXMON_SHIM_WAIT_MS"
#define SHIM_BEACON_VARIABLE "GFXMON_SHIM_BEACON"

/* A longer name is cut short. */
#define MARK_NAME_SIZE 168

/* Of tasks under a millisecond and of counters' values, together. The rest are only counted. */
#define MARK_DETAILS_PER_S 20000

typedef enum MarkKind {
    MARK_HELLO, /* nothing has been marked before this */
    MARK_FRAME_BEGIN,
    MARK_FRAME_END,
    MARK_FRAME, /* a whole one */
    MARK_TASK_BEGIN,
    MARK_TASK_END,
    MARK_TASK,
    MARK_VALUE,  /* of a counter: Mark.value has the bits of a double */
    MARK_THREAD, /* it has got a name */
    MARK_PAUSE,  /* the end of these two is when the pause began */
    MARK_RESUME,
    MARK_OPEN_TASKS, /* Mark.value nested tasks have not ended with the process */
    MARK_DISABLED,   /* the domain is so now */
    MARK_THINNED,    /* Mark.value details have been left out */
} MarkKind;

enum {
    MARK_NAME_DOMAIN,
    MARK_NAME_OWN,
    MARK_NAME_THREAD,
    MARK_NAMES,
};

typedef struct Mark {
    __u16 kind;
    __u16 depth; /* of a task within others */

    /* Each name has a number from 1, for as long as the process lasts. 0 stands for none. */
    __u16 names[MARK_NAMES];
    __u64 texts[MARK_NAMES]; /* their addresses */

    __u64 value; /* an end has that of its begin, or 0 for the last one */

    /* Nanoseconds before now, because the process may be in a time namespace. */
    __u64 start_ago, end_ago;
    __u64 now; /* by its own clock */
} Mark;
