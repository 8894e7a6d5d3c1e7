/* SPDX-License-Identifier: MIT */
/* The tasks and counters that a program has reported through ITT. */
#pragma once

#include "agent/capture/evidence.h"

/* A TaskKind sums up all tasks with one name and domain, either of which may be empty. */
typedef struct TaskKind {
    int64_t key;
    char *domain, *name;
    int64_t count, total_ns, max_ns;
} TaskKind;

typedef struct Task {
    Span span;
    uint32_t tid;
    uint32_t kind; /* an index into CaptureAnnotations.kinds */
    int depth;     /* -1 for an overlapped task, which is not nested in others */
} Task;

/* A Gauge sums up all values of one counter. */
typedef struct Gauge {
    char *domain, *name;
    int64_t count;
    double min, max, last;
} Gauge;

/* A FrameStarter is a thread that began frames of a domain which other threads ended. */
typedef struct FrameStarter {
    int64_t surface;
    uint32_t tid;
} FrameStarter;

typedef struct CaptureAnnotations {
    Task *tasks; /* in the order of their starts */
    TaskKind *kinds;
    const TaskKind **ranking; /* the kinds again, with the most time first */
    Gauge *gauges;
    FrameStarter *starters; /* in the order of their surfaces */
    size_t task_count, kind_count, gauge_count, starter_count;
} CaptureAnnotations;

void annotations_clear(CaptureAnnotations *annotations);
