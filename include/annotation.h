/* SPDX-License-Identifier: MIT */
/* A shim records nothing. It passes a Annotation to a function that is empty, and the daemon probes
 * that.
 */
#pragma once

#include <linux/types.h>

#define MARKER_FUNCTION "gfxmon_mark"

/* How many milliseconds a shim waits for its probe when it is loaded; and, if the second is
 * set, only while a daemon has that file locked. */
#define SHIM_WAIT_VARIABLE "GFXMON_SHIM_WAIT_MS"
#define SHIM_BEACON_VARIABLE "GFXMON_SHIM_BEACON"

/* A longer name is cut short. */
#define ANNOTATION_NAME_SIZE 168

/* Of tasks under a millisecond and of counters' values, together. The rest are only counted. */
#define ANNOTATION_DETAILS_PER_S 20000

typedef enum AnnotationKind {
    ANNOTATION_HELLO, /* nothing has been marked before this */
    ANNOTATION_FRAME_BEGIN,
    ANNOTATION_FRAME_END,
    ANNOTATION_FRAME, /* a whole one */
    ANNOTATION_TASK_BEGIN,
    ANNOTATION_TASK_END,
    ANNOTATION_TASK,
    ANNOTATION_VALUE,  /* of a counter: Mark.value has the bits of a double */
    ANNOTATION_THREAD, /* it has got a name */
    ANNOTATION_PAUSE,  /* the end of these two is when the pause began */
    ANNOTATION_RESUME,
    ANNOTATION_OPEN_TASKS, /* Mark.value nested tasks have not ended with the process */
    ANNOTATION_DISABLED,   /* the domain is so now */
    ANNOTATION_THINNED,    /* Mark.value details have been left out */
} AnnotationKind;

enum {
    ANNOTATION_NAME_DOMAIN,
    ANNOTATION_NAME_OWN,
    ANNOTATION_NAME_THREAD,
    ANNOTATION_NAMES,
};

typedef struct Annotation {
    __u16 kind;
    __u16 depth; /* of a task within others */

    /* Each name has a number from 1, for as long as the process lasts. 0 stands for none. */
    __u16 names[ANNOTATION_NAMES];
    __u64 texts[ANNOTATION_NAMES]; /* their addresses */

    __u64 value; /* an end has that of its begin, or 0 for the last one */

    /* Nanoseconds before now, because the process may be in a time namespace. */
    __u64 start_ago, end_ago;
    __u64 now; /* by its own clock */
} Annotation;
