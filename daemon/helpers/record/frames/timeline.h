/* SPDX-License-Identifier: MIT */
/* The timeline turns a process's graphics events into the frames and gaps of its capture. */
#pragma once

#include "daemon/common/capture/writer.h"
#include "daemon/helpers/record/frames/feedback.h"
#include "daemon/helpers/record/frames/gpu-jobs.h"
#include "daemon/helpers/record/frames/judge.h"
#include "daemon/helpers/record/frames/latency.h"
#include "daemon/helpers/record/frames/layer-times.h"
#include "daemon/helpers/record/frames/recent.h"
#include "daemon/helpers/record/frames/surfaces.h"

/* The sources of GPU times measure a little differently, so a capture has only one. */
typedef enum GpuSource {
    GPU_SOURCE_NONE,
    GPU_SOURCE_SCHEDULER,
    GPU_SOURCE_LAYER,
} GpuSource;

typedef struct Timeline {
    uint64_t frames, lost;
    Judge judge;   /* must be made the writer's observer to see any rows */
    unsigned apis; /* a bit for each API that has presented */
    RecentPresents recent;
    GpuSource gpu_source;
    GpuJobs gpu_jobs;
    LayerTimes layer;

    Writer *writer;
    Surfaces surfaces;
    Feedback feedback;
    Latency latency;
    int64_t surface_count;
    int64_t start_ns, last_event_ns, last_gap_ns;
    uint32_t slot_lost;
} Timeline;

void timeline_init(Timeline *timeline, Writer *writer, int64_t start_ns);
void timeline_clear(Timeline *timeline);

void timeline_add_event(Timeline *timeline, const Event *event);

/* For a surface's first present, the time of @begin is 0. Its thread is 0 if that is unknown. */
void timeline_add_frame(Timeline *timeline, Track *track, const Event *begin, const Event *end);

void timeline_add_gap(Timeline *timeline, int64_t start_ns, int64_t end_ns, const char *kind);

/* Returns whether @source may write GPU times. The first source that asks may. */
bool timeline_claim_gpu(Timeline *timeline, GpuSource source);

/* Counts an event as lost because there was no memory for it. */
void timeline_lose_event(Timeline *timeline, int64_t time_ns);

/* Takes the value of Slot.lost at @time_ns. Any increase becomes a gap since the last event. */
void timeline_note_lost(Timeline *timeline, uint32_t slot_lost, int64_t time_ns);

/* Reads the pace of the busiest window, and returns the number of frames that it covers. */
unsigned timeline_read_pace(const Timeline *timeline, int64_t now_ns, Pace *pace);
