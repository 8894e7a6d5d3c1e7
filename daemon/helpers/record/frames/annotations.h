/* SPDX-License-Identifier: MIT */
/* Turns what a program marks into its capture's frames, tasks and counter values. */
#pragma once

#include "daemon/helpers/record/frames/timeline.h"

#define ANNOTATION_NUMBERS (UINT16_MAX + 1)
#define THREAD_NAMES_REMEMBERED 256

/* It lasts until the recorder ends. */
typedef struct Annotations {
    Timeline *timeline;
    uint64_t details; /* tasks and values */

    char **names;            /* by number, escaped */
    struct Domain **domains; /* by the number of its name */
    SLIST_HEAD(, Domain) list;
    uint64_t thread_names[THREAD_NAMES_REMEMBERED]; /* some that are written: a tid and a name */
    bool has_paused;
    int64_t paused_ns; /* since when, or 0 */
    uint64_t lost, thinned, open_tasks;
} Annotations;

void annotations_learn_name(Annotations *annotations, const NameEvent *name);

/* After the timeline has had the event. */
void annotations_take(Annotations *annotations, const Event *event);

/* Writes the notes of what is missing. Where the program was not seen from its start or to its end,
 * a frame that is cut in two is no mistake of its. */
void annotations_finish(Annotations *annotations, int64_t now_ns, bool seen_to_end,
                        bool started_late);

/* That of the busiest domain. */
void annotations_read_pace(const Annotations *annotations, int64_t now_ns, Pace *pace);
