/* SPDX-License-Identifier: MIT */
/* A Timeline sorts a capture's tasks, calls and commands into lanes and rows, in which a time can
 * be found by binary search. It borrows the capture and needs no widget, so any thread can build
 * it. */
#pragma once

#include "agent/capture/capture.h"

/* There are lanes for this many threads, and for as many queues. */
#define LANES_MAX 16
#define NESTED_ROWS_MAX 6

typedef enum Subject {
    SUBJECT_TASKS,
    SUBJECT_CALLS,
    SUBJECT_COMMANDS,
    SUBJECTS,
} Subject;

/* These are the rows of a lane from the top down, after a row for each depth of nested tasks. */
enum {
    ROW_OVERLAPPED = NESTED_ROWS_MAX,
    ROW_CALLS,
    ROW_FAILED,   /* a row of their own, so that no failure is hidden by other calls */
    ROW_COMMANDS, /* followed by a row for each further Timing */
    ROW_KINDS = ROW_COMMANDS + TIMINGS,
};

typedef struct Bar {
    Span span;        /* an item without a duration ends where it starts */
    const void *item; /* a Task, a TracedCall or a DeviceCommand */
} Bar;

typedef struct Row {
    Bar *bars;         /* in the order of their starts */
    int64_t *reach_ns; /* for each bar, the latest end among the bars up to it */
    size_t count;
    Subject subject;
    int place; /* its position, counted from the top of all lanes */
} Row;

typedef struct Lane {
    bool is_queue;
    uint32_t tid;
    const ComputeQueue *queue; /* NULL for a thread, and for commands of no known queue */
    int place;                 /* the position of its name, above its rows */
    Row rows[ROW_KINDS];
} Lane;

typedef struct Timeline {
    Lane lanes[2 * LANES_MAX]; /* the threads first */
    size_t count;
    int places;
    Span extent; /* from INT64_MAX to 0 if there is nothing */
    size_t totals[SUBJECTS];
    Row unplaced[SUBJECTS]; /* bars that got no lane, or are nested too deeply */
    bool lacks_lanes[SUBJECTS];
} Timeline;

int timeline_build(Timeline *timeline, const Capture *capture);
void timeline_clear(Timeline *timeline);

/* Returns the first bar that ends at or after @time_ns, or NULL. */
const Bar *row_find(const Row *row, int64_t time_ns);

typedef struct Tally {
    size_t count;
    const Bar *longest; /* or NULL */
} Tally;

/* These add the bars that touch @span to @tally. */
void row_tally(const Row *row, Span span, Tally *tally);
void timeline_tally(const Timeline *timeline, Subject subject, Span span, Tally *tally);
