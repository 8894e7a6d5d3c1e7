/* SPDX-License-Identifier: MIT */
/*
 * What the ITT collector says to the BPF programs. A shim records nothing itself: it passes an
 * Annotation to an empty marker function, and the daemon puts a probe on that function.
 */
#pragma once

#include <linux/types.h>

#define MARKER_FUNCTION "gfxmon_mark"

/*
 * Two environment variables. The first says how many milliseconds a shim waits for its probe when
 * it is loaded. If the second is set, the shim waits only while a daemon holds a lock on that file.
 */
#define SHIM_WAIT_VARIABLE "GFXMON_SHIM_WAIT_MS"
#define SHIM_LOCK_VARIABLE "GFXMON_SHIM_BEACON"

/* Longer names are cut short. */
#define ANNOTATION_NAME_SIZE 168

/*
 * The rate limit for details, which are tasks under a millisecond and values of counters. Details
 * beyond it are only counted.
 */
#define ANNOTATION_DETAILS_PER_S 20000

typedef enum AnnotationKind {
    ANNOTATION_HELLO, /* the first message; no annotation has come before it */
    ANNOTATION_FRAME_BEGIN,
    ANNOTATION_FRAME_END,
    ANNOTATION_FRAME, /* a whole frame, with its start and end */
    ANNOTATION_TASK_BEGIN,
    ANNOTATION_TASK_END,
    ANNOTATION_TASK,
    ANNOTATION_VALUE,  /* a counter's value; Annotation.value has the bits of a double */
    ANNOTATION_THREAD, /* the thread has been given a name */
    ANNOTATION_PAUSE,  /* for this and the next, the end time is when the pause began */
    ANNOTATION_RESUME,
    ANNOTATION_OPEN_TASKS, /* Annotation.value tasks were still open when the process ended */
    ANNOTATION_DISABLED,   /* the program has disabled the domain */
    ANNOTATION_THINNED,    /* Annotation.value details were left out by the rate limit */
} AnnotationKind;

enum {
    ANNOTATION_NAME_DOMAIN,
    ANNOTATION_NAME_OWN,
    ANNOTATION_NAME_THREAD,
    ANNOTATION_NAMES,
};

typedef struct Annotation {
    __u16 kind;
    __u16 depth; /* how deeply a task is nested */

    /* Each name has a number from 1, which lasts as long as the process. 0 means no name. */
    __u16 names[ANNOTATION_NAMES];
    __u64 texts[ANNOTATION_NAMES]; /* the addresses of the names' texts */

    __u64 value; /* an id that pairs an end with its begin, or 0 for the latest begin */

    /* Times are given as nanoseconds before now, because the process may be in a time namespace. */
    __u64 start_ago, end_ago;
    __u64 now; /* by the process's own clock */
} Annotation;
