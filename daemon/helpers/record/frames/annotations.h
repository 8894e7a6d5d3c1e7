/* SPDX-License-Identifier: MIT */
/* Turns a program's ITT annotations into the frames, tasks and counter values of its capture. */
#pragma once

#include "daemon/helpers/record/frames/timeline.h"

#define ANNOTATION_NUMBERS (UINT16_MAX + 1)
#define THREAD_NAMES_REMEMBERED 256

/* Annotations last until the recorder ends, so nothing frees them. */
typedef struct Annotations {
    Timeline *timeline;
    uint64_t details; /* how many tasks and counter values have been written */

    char **names;            /* escaped, and indexed by their numbers */
    struct Domain **domains; /* indexed by the numbers of their names */
    SLIST_HEAD(, Domain) list;
    uint64_t thread_names[THREAD_NAMES_REMEMBERED]; /* recently written pairs of a tid and a name */
    bool has_paused;
    int64_t paused_ns; /* when the program paused ITT, or 0 */
    uint64_t lost, thinned, open_tasks;
} Annotations;

void annotations_learn_name(Annotations *annotations, const NameEvent *name);

/* Call this after the timeline has taken the event. */
void annotations_take(Annotations *annotations, const Event *event);

/* Writes notes on the annotations that could not be used. If the program was not seen from its
 * start or to its end, a frame without its begin or end is not the program's mistake. */
void annotations_finish(Annotations *annotations, int64_t now_ns, bool seen_to_end,
                        bool started_late);

/* Reads the pace of the busiest domain. */
void annotations_read_pace(const Annotations *annotations, int64_t now_ns, Pace *pace);
