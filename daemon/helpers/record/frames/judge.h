/* SPDX-License-Identifier: MIT */
/* The judge applies the rule for frames while a capture is recorded, for the metrics and for
 * folding. It sees each row that is written. The stacks of a late frame arrive about a second after
 * the frame, so frames wait here until their evidence is due. */
#pragma once

#include "daemon/common/capture/frame-rule.h"
#include "daemon/protocol/record.h"
#include "include/rows.h"

/* A Pause is known by the ends of its last and its first frame. */
typedef struct Pause {
    int64_t last_ns, first_ns;
    FrameFate fate;
} Pause;

typedef struct JudgedSurface JudgedSurface;

/* A Judge starts zeroed. */
typedef struct Judge {
    FrameTimes times;    /* a histogram of the judged frames that count */
    bool missed_startup; /* the program had been drawing before the capture began */
    uint32_t usual_tid;  /* the thread of the frames whose rows have no tid */

    JudgedSurface *surfaces; /* indexed by their ids minus one */
    size_t surface_count;
    Gap *gaps;
    size_t gap_count;
    int64_t gaps_end_ns; /* the latest end of the gaps that have been dropped */
    Sightings sightings;
    int64_t last_present_ns;
    bool out_of_memory;
} Judge;

/* This is the observer to give to a Writer. */
int judge_take_row(void *judge, const Row *row);

/* Judges the frames whose evidence is due by @now_ns. With INT64_MAX it judges all of them. */
void judge_catch_up(Judge *judge, int64_t now_ns);

/* Returns the pause that contains the frame which ends at @time_ns, or NULL. A frame that is still
 * waiting is judged at once. Ask for each surface's frames in order, because earlier pauses are
 * forgotten. */
const Pause *judge_find_pause(Judge *judge, int64_t surface_id, int64_t time_ns);

void judge_clear(Judge *judge);
