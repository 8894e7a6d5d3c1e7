/* SPDX-License-Identifier: MIT */
/* Applies the rule for frames while a capture is recorded, for the metrics and for folding. It sees
 * each row that is written. The stacks of a late frame arrive a second or so after the frame, so
 * frames wait here until their evidence is due. */
#pragma once

#include "daemon/common/capture/frame-rule.h"
#include "daemon/protocol/record.h"
#include "include/rows.h"

/* Frames in a row with the same fate, by the ends of the last and of the first. */
typedef struct Pause {
    int64_t last_ns, first_ns;
    FrameFate fate;
} Pause;

typedef struct JudgedSurface JudgedSurface;

/* It begins as zeros. */
typedef struct Judge {
    FrameTimes times;    /* of the frames that count, among those that have been judged */
    bool missed_startup; /* the program had been drawing before the capture began */
    uint32_t usual_tid;  /* which the rows of frames leave out */

    JudgedSurface *surfaces; /* by their ids less one */
    size_t surface_count;
    Gap *gaps;
    size_t gap_count;
    int64_t gaps_end_ns; /* the latest end of those that are no longer kept */
    Sightings sightings;
    int64_t last_present_ns;
    bool out_of_memory;
} Judge;

/* A Writer's observer. */
int judge_take_row(void *judge, const Row *row);

/* Judges the frames whose evidence is due by @now_ns, or with INT64_MAX all of them. */
void judge_catch_up(Judge *judge, int64_t now_ns);

/* The pause that the frame which ends at @time_ns is part of, or NULL. A frame that still waits is
 * judged at once. Ask for each surface's frames in their order, as earlier pauses are forgotten. */
const Pause *judge_find_pause(Judge *judge, int64_t surface_id, int64_t time_ns);

void judge_clear(Judge *judge);
