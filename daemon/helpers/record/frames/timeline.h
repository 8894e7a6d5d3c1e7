/* SPDX-License-Identifier: MIT */
/* Turns a process's events into a capture's frames and gaps. */
#pragma once

#include "daemon/common/capture/writer.h"
#include "daemon/helpers/record/frames/judge.h"
#include "daemon/helpers/record/frames/surfaces.h"

typedef struct Timeline {
    uint64_t frames, lost;
    Judge judge;   /* the writer's observer, where the frame times of the metrics are wanted */
    unsigned apis; /* those that have presented */

    Writer *writer;
    Surfaces surfaces;
    int64_t surface_count;
    int64_t start_ns, last_event_ns, last_gap_ns;
    uint32_t slot_lost;
} Timeline;

void timeline_init(Timeline *timeline, Writer *writer, int64_t start_ns);
void timeline_clear(Timeline *timeline);

void timeline_add_event(Timeline *timeline, const Event *event);

/* The time of @begin is 0 for a surface's first present, and its thread is 0 if that is not known.
 */
void timeline_add_frame(Timeline *timeline, Track *track, const Event *begin, const Event *end);

void timeline_add_gap(Timeline *timeline, int64_t start_ns, int64_t end_ns, const char *kind);

/* For one that there is no memory for. */
void timeline_lose_event(Timeline *timeline, int64_t time_ns);

/* Slot.lost was @slot_lost at @time_ns. What is new in that was lost since the last event. */
void timeline_note_lost(Timeline *timeline, uint32_t slot_lost, int64_t time_ns);

/* Gives the number of frames that it covers. */
unsigned timeline_read_pace(const Timeline *timeline, int64_t now_ns, Pace *pace);
