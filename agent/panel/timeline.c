/* SPDX-License-Identifier: MIT */
#include "agent/panel/timeline.h"

/* Finds the lane of a thread or a queue, and adds it if it is new. Returns NULL if there is no
 * room. */
static Lane *find_lane(Timeline *timeline, bool is_queue, uint32_t tid, const ComputeQueue *queue) {
    size_t alike = 0;

    FOREACH_ARRAY (lane, timeline->lanes, timeline->count) {
        if (lane->is_queue == is_queue && lane->tid == tid && lane->queue == queue)
            return lane;
        alike += lane->is_queue == is_queue;
    }
    if (alike == LANES_MAX)
        return NULL;
    timeline->lanes[timeline->count] = (Lane){is_queue, tid, queue};
    return &timeline->lanes[timeline->count++];
}

/* @kind is negative for a bar that has no row. */
static int add_bar(Timeline *timeline, Subject subject, Lane *lane, int kind, Bar bar) {
    Row *row = lane && kind >= 0 ? &lane->rows[kind] : &timeline->unplaced[subject];
    Bar *added = ARRAY_APPEND(row->bars, row->count);

    if (!added)
        return -ENOMEM;
    *added = bar;
    row->subject = subject;
    timeline->totals[subject]++;
    timeline->lacks_lanes[subject] |= !lane;
    timeline->extent = (Span){MIN(timeline->extent.start_ns, bar.span.start_ns),
                              MAX(timeline->extent.end_ns, bar.span.end_ns)};
    return 0;
}

static int add_task(Timeline *timeline, const Task *task) {
    int kind = task->depth < 0 ? ROW_OVERLAPPED : task->depth < NESTED_ROWS_MAX ? task->depth : -1;

    return add_bar(timeline, SUBJECT_TASKS, find_lane(timeline, false, task->tid, NULL), kind,
                   (Bar){task->span, task});
}

static int add_call(Timeline *timeline, const TracedCall *call) {
    Span span = {call->span.start_ns, call->span.end_ns ?: call->span.start_ns};

    return add_bar(timeline, SUBJECT_CALLS, find_lane(timeline, false, call->tid, NULL),
                   call->failed ? ROW_FAILED : ROW_CALLS, (Bar){span, call});
}

/* A command that was not timed is placed at the time of its call. */
static int add_command(Timeline *timeline, const DeviceCommand *command) {
    const TracedCall *call = command->call;
    Span span = command->timing == TIMING_NONE ? (Span){call->span.start_ns, call->span.start_ns}
                                               : command->span;

    return add_bar(timeline, SUBJECT_COMMANDS, find_lane(timeline, true, 0, call->queue),
                   ROW_COMMANDS + (int)command->timing, (Bar){span, command});
}

static int compare_starts(const void *left, const void *right) {
    const Bar *a = left, *b = right;

    return COMPARE(a->span.start_ns, b->span.start_ns) ?: COMPARE(a->item, b->item);
}

static int row_index(Row *row) {
    if (!row->count)
        return 0;
    row->reach_ns = calloc(row->count, sizeof(*row->reach_ns));
    if (!row->reach_ns)
        return -ENOMEM;

    qsort(row->bars, row->count, sizeof(Bar), compare_starts);
    for (size_t i = 0; i < row->count; i++)
        row->reach_ns[i] = MAX(row->bars[i].span.end_ns, i ? row->reach_ns[i - 1] : 0);
    return 0;
}

int timeline_build(Timeline *timeline, const Capture *capture) {
    const Computed *computed = &capture->computed;
    int r = 0;

    *timeline = (Timeline){.extent = {INT64_MAX}};
    FOREACH_ARRAY (task, capture->annotations.tasks, capture->annotations.task_count)
        r = r ?: add_task(timeline, task);
    FOREACH_ARRAY (call, computed->calls, computed->call_count)
        r = r ?: add_call(timeline, call);
    FOREACH_ARRAY (command, computed->commands, computed->command_count)
        r = r ?: add_command(timeline, command);

    FOREACH_ARRAY (row, timeline->unplaced, SUBJECTS)
        r = r ?: row_index(row);
    FOREACH_ARRAY (lane, timeline->lanes, timeline->count) {
        lane->place = timeline->places++;
        FOREACH_ARRAY (row, lane->rows, ROW_KINDS) {
            row->place = row->count ? timeline->places++ : -1;
            r = r ?: row_index(row);
        }
    }
    return r;
}

static void row_clear(Row *row) {
    free(row->bars);
    free(row->reach_ns);
}

void timeline_clear(Timeline *timeline) {
    FOREACH_ARRAY (lane, timeline->lanes, timeline->count)
        FOREACH_ARRAY (row, lane->rows, ROW_KINDS)
            row_clear(row);
    FOREACH_ARRAY (row, timeline->unplaced, SUBJECTS)
        row_clear(row);
    *timeline = (Timeline){};
}

const Bar *row_find(const Row *row, int64_t time_ns) {
    size_t index = SORTED_FIND(row->reach_ns, row->count, time_ns);

    return index < row->count ? &row->bars[index] : NULL;
}

static int64_t length_of(const Bar *bar) {
    return bar->span.end_ns - bar->span.start_ns;
}

void row_tally(const Row *row, Span span, Tally *tally) {
    for (const Bar *bar = row_find(row, span.start_ns);
         bar && bar < row->bars + row->count && bar->span.start_ns <= span.end_ns; bar++) {
        if (bar->span.end_ns < span.start_ns)
            continue;
        tally->count++;
        if (!tally->longest || length_of(bar) > length_of(tally->longest))
            tally->longest = bar;
    }
}

void timeline_tally(const Timeline *timeline, Subject subject, Span span, Tally *tally) {
    FOREACH_ARRAY (lane, timeline->lanes, timeline->count)
        FOREACH_ARRAY (row, lane->rows, ROW_KINDS)
            if (row->subject == subject)
                row_tally(row, span, tally);
    row_tally(&timeline->unplaced[subject], span, tally);
}
