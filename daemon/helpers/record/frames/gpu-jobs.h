/* SPDX-License-Identifier: MIT */
/* Turns the jobs of Linux's GPU scheduler into each frame's GPU time: the time for which at least
 * one of the frame's jobs was running.
 *
 * A job belongs to the first frame that closes after it was submitted. A Vulkan program submits its
 * work before it presents, so its frame closes when the present call begins. A GL driver submits
 * what is left from within the call, often on another thread, so its frame closes when the call
 * returns.
 *
 * A frame gets no time if any of its jobs may have been missed, or may be another frame's. */
#pragma once

#include <stdbool.h>

#include "daemon/helpers/record/frames/recent.h"

/* A frame whose jobs are not done when this many more frames have begun gets no time. */
#define GPU_FRAMES_MAX 64
#define GPU_JOBS_PER_FRAME_MAX 1024

typedef struct Timeline Timeline;

typedef struct GpuJob {
    int64_t queued_ns;
    int64_t start_ns, end_ns; /* 0 until it is done */
} GpuJob;

typedef struct GpuFrame {
    int64_t present_ns; /* 0 until its present call */
    GpuJob *jobs;
    size_t job_count, unfinished;
    bool is_incomplete; /* It has a job that cannot be timed. */
} GpuFrame;

/* Why frames have had no time. The capture's note gives the last of these that has applied. */
typedef enum GpuDoubt {
    GPU_DOUBT_NONE,
    GPU_DOUBT_MISSED_JOBS,
    GPU_DOUBT_NO_RETURN,
    GPU_DOUBT_THREADS,
    GPU_DOUBT_OTHER_DRIVER,
} GpuDoubt;

typedef struct GpuJobs {
    GpuFrame *frames; /* a ring of GPU_FRAMES_MAX, or NULL before the first job */
    size_t closed;    /* how many frames have closed; the next one collects the jobs */

    int64_t closed_ns;  /* when the latest frame closed */
    bool was_whole;     /* That frame had jobs, was no pause, and closed at a known time. */
    int64_t crossed_ns; /* when a present last followed another thread's to another window */
    GpuDoubt noted;
} GpuJobs;

void gpu_jobs_clear(GpuJobs *jobs);

/* Takes the latest of the timeline's recent presents. */
void gpu_jobs_take_present(Timeline *timeline);

/* Takes any event, and ignores all but those of jobs and the return of a present call. */
void gpu_jobs_take_event(Timeline *timeline, const Event *event);
