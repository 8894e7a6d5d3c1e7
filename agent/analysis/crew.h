/* SPDX-License-Identifier: MIT */
/* A surface's crew is the threads that work for its frames, as opposed to those that only happen to
 * run at the same time. A thread is in the crew if
 *
 * - it begins or ends the frames;
 * - the crew hands it work, or a thread that ends frames waits for it in many of them;
 * - it runs the same code as the crew, or is a worker of OpenMP or TBB while the crew uses those.
 *   Such workers spin between jobs, so no thread has to wake them;
 * - what it runs depends on how far the frame has come, as in a job system whose workers spin;
 * - or it has ITT tasks of the domain, and then only during those.
 *
 * A profile also counts any other thread for as long as a frame waits for it. */
#pragma once

#include "agent/analysis/thread-index.h"

typedef struct CrewMember {
    bool ends_frames;
    bool helps;  /* all that it runs during a frame is for that frame */
    Span *tasks; /* in the order of time, and without overlaps */
    size_t task_count;
} CrewMember;

typedef struct Crew {
    const ThreadIndex *index;

    /* There is one for each thread of the index. Without recorded waits nothing tells the threads
     * apart, and this is NULL. */
    CrewMember *members;
    uint32_t starter; /* the first thread that begins frames for others to end, or NO_THREAD */
} Crew;

/* The crew borrows @index. Clear it even if this fails. */
int crew_find(Crew *crew, const ThreadIndex *index, const Series *series);
void crew_clear(Crew *crew);

/* Tells whether the thread at @place in the index works for any frame that is open at @time_ns. */
bool crew_has(const Crew *crew, uint32_t place, int64_t time_ns);
