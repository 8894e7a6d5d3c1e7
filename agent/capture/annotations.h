/* SPDX-License-Identifier: MIT */
/* The tasks and the counters that a program has marked. */
#pragma once

#include "agent/capture/evidence.h"

/* All tasks of one name and domain. Either may be empty. */
typedef struct TaskKind {
    int64_t key;
    char *domain, *name;
    int64_t count, total_ns, max_ns;
} TaskKind;

typedef struct Task {
    Span span;
    uint32_t tid;
    uint32_t kind; /* an index */
    int depth;     /* or -1 for one that may overlap any other */
} Task;

/* All values of one counter. */
typedef struct Gauge {
    char *domain, *name;
    int64_t count;
    double min, max, last;
} Gauge;

typedef struct CaptureAnnotations {
    Task *tasks; /* in the order of their starts */
    TaskKind *kinds;
    const TaskKind **ranking; /* the same, with the most time first */
    Gauge *gauges;
    size_t task_count, kind_count, gauge_count;
} CaptureAnnotations;

void annotations_clear(CaptureAnnotations *annotations);
