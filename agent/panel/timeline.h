/* SPDX-License-Identifier: MIT */
/* A capture's tasks, calls and commands, sorted into lanes and rows in which a time is found
 * without a scan. It borrows the capture and needs no widget, so any thread can build it. */
#pragma once

#include "agent/capture/capture.h"

/* Of threads, and as many of queues. */
#define LANES_MAX 16
#define NESTED_ROWS_MAX 6

typedef enum Subject {
    SUBJECT_TASKS,
    SUBJECT_CALLS,
    SUBJECT_COMMANDS,
    SUBJECTS,
} Subject;

/* From the top of a lane down. The first are the tasks of each depth. */
enum {
    ROW_OVERLAPPED = NESTED_ROWS_MAX,
    ROW_CALLS,
    ROW_FAILED,   /* so that no failure is lost in a pixel of other calls */
    ROW_COMMANDS, /* and one for each Timing after the first */
    ROW_KINDS = ROW_COMMANDS + TIMINGS,
};

typedef struct Bar {
    Span span;        /* what has no duration ends where it starts */
    const void *item; /* a Task, a TracedCall or a DeviceCommand */
} Bar;

typedef struct Row {
    Bar *bars;         /* in the order of their starts */
    int64_t *reach_ns; /* for each, the latest end up to it */
    size_t count;
    Subject subject;
    int place; /* from the top of all lanes */
} Row;

typedef struct Lane {
    bool is_queue;
    uint32_t tid;
    const ComputeQueue *queue; /* NULL also for the commands of no known queue */
    int place;                 /* of its name, above its rows */
    Row rows[ROW_KINDS];
} Lane;

typedef struct Timeline {
    Lane lanes[2 * LANES_MAX]; /* the threads first */
    size_t count;
    int places;
    Span extent; /* from INT64_MAX to 0 if there is nothing */
    size_t totals[SUBJECTS];
    Row unplaced[SUBJECTS]; /* of further lanes, or nested too deeply */
    bool lacks_lanes[SUBJECTS];
} Timeline;

int timeline_build(Timeline *timeline, const Capture *capture);
void timeline_clear(Timeline *timeline);

/* The first bar that ends at @time_ns or later, or NULL. */
const Bar *row_find(const Row *row, int64_t time_ns);

typedef struct Tally {
    size_t count;
    const Bar *longest; /* or NULL */
} Tally;

/* These add the bars that touch @span. */
void row_tally(const Row *row, Span span, Tally *tally);
void timeline_tally(const Timeline *timeline, Subject subject, Span span, Tally *tally);
