/* SPDX-License-Identifier: MIT */
#include "agent/analysis/hitches.h"

#include <math.h>

#include "daemon/common/clock.h"

/* A stutter is longer, by both this factor and this margin, than USUAL_PERCENT of its
 * neighbours. */
#define STUTTER_FACTOR 1.5
#define STUTTER_MARGIN_MS 5
#define USUAL_PERCENT 80
#define NEIGHBOURS_EACH_SIDE 30

/* A stall in every third or fourth frame is among those neighbours itself. So a lone frame between
 * two faster ones is compared with fewer of them too, but has to stand out further. */
#define LONE_USUAL_PERCENT 60
#define LONE_FACTOR 2

/* Frames this short are taken to be generated, unless more than this many come in a row. */
#define GENERATED_MAX_MS 2
#define GENERATED_IN_A_ROW_MAX 7

/* In a burst of up to this many slow frames between faster ones, each frame is a stutter too. */
#define BURST_FRAMES_MAX 60
_Static_assert(BURST_FRAMES_MAX + NEIGHBOURS_EACH_SIDE < HITCH_CONTEXT_FRAMES, "");

/* A program has no pace yet in its first few frames, so none of them is a stutter. */
#define FIRST_FRAMES 5

typedef struct Search {
    Hitches *hitches;
    const Capture *capture;
    const Series *series;
    const double *frame_ms;
    double median_ms;
    size_t burst_first, burst_end; /* the latest burst that was found */
} Search;

typedef struct Neighbours {
    const Present *frames[2 * NEIGHBOURS_EACH_SIDE];
    size_t count;
} Neighbours;

bool frame_stands_out(double frame_ms, double other_ms) {
    return frame_ms >= other_ms * STUTTER_FACTOR && frame_ms >= other_ms + STUTTER_MARGIN_MS;
}

static size_t first_neighbour(size_t frame) {
    return frame - MIN(frame, NEIGHBOURS_EACH_SIDE);
}

static size_t end_of_neighbours(const Search *search, size_t end) {
    return MIN(end + NEIGHBOURS_EACH_SIDE, search->series->count);
}

static bool is_starting(const Search *search, size_t frame) {
    return search->series->skipped + frame < FIRST_FRAMES;
}

/* Frame generation presents several frames at once, and then none until the game has drawn its
 * next. Only the time from one such group to the next can be compared with a late frame. */
static void drop_generated(Neighbours *neighbours) {
    size_t in_a_row = 0, kept = 0;

    FOREACH_ARRAY (frame, neighbours->frames, neighbours->count) {
        if (in_a_row && *frame != frame[-1] + 1)
            in_a_row = 0;
        in_a_row = frame_time_ms(*frame) < GENERATED_MAX_MS ? in_a_row + 1 : 0;
        if (in_a_row > GENERATED_IN_A_ROW_MAX)
            return;
    }
    FOREACH_ARRAY (frame, neighbours->frames, neighbours->count)
        if (frame_time_ms(*frame) >= GENERATED_MAX_MS)
            neighbours->frames[kept++] = *frame;
    neighbours->count = kept ?: neighbours->count;
}

static int compare_durations(const void *a, const void *b) {
    return COMPARE(frame_duration_ns(*(const Present **)a),
                   frame_duration_ns(*(const Present **)b));
}

/* Returns the neighbours of the frames from @first up to @end, the shortest first. */
static Neighbours find_neighbours(const Search *search, size_t first, size_t end) {
    Neighbours neighbours = {};

    for (size_t i = first_neighbour(first); i < end_of_neighbours(search, end); i++)
        if ((i < first || i >= end) && !isnan(search->frame_ms[i]))
            neighbours.frames[neighbours.count++] = &search->series->presents[i];
    drop_generated(&neighbours);
    qsort(neighbours.frames, neighbours.count, sizeof(Present *), compare_durations);
    return neighbours;
}

/* The usual frame is as long as the neighbour at @percent. It runs and waits in the same
 * proportions as all neighbours up to that one. */
static Usual usual_of(const Search *search, const Neighbours *neighbours, size_t percent) {
    size_t count = howmany(neighbours->count * percent, 100);
    Usual usual = {.has_checkups = !search->series->domain};
    double total_ns = 0, cpu_ns = 0, runnable_ns = 0;

    FOREACH_ARRAY (frame, neighbours->frames, count) {
        usual.frame_ns = (double)frame_duration_ns(*frame);
        total_ns += usual.frame_ns;
        cpu_ns += (*frame)->cpu_us * (double)NS_PER_US;
        runnable_ns += (*frame)->runnable_us * (double)NS_PER_US;
    }

    double scale = usual.frame_ns / fmax(fmax(total_ns, cpu_ns + runnable_ns), 1);
    usual.cpu_ns = cpu_ns * scale;
    usual.runnable_ns = runnable_ns * scale;
    return usual;
}

static Usual find_usual(const Search *search, size_t first, size_t end) {
    Neighbours neighbours = find_neighbours(search, first, end);

    return usual_of(search, &neighbours, USUAL_PERCENT);
}

static bool is_lone(const Search *search, size_t frame) {
    const double *frame_ms = &search->frame_ms[frame];

    return frame && frame_stands_out(*frame_ms, frame_ms[-1]) &&
           (frame + 1 == search->series->count || frame_stands_out(*frame_ms, frame_ms[1]));
}

/* This rules out nearly all frames, without sorting their neighbours. */
static bool is_like_its_neighbours(const Search *search, size_t frame, size_t percent) {
    size_t allowed = 2 * NEIGHBOURS_EACH_SIDE * (100 - percent) / 100, like = 0;

    for (size_t i = first_neighbour(frame);
         i < end_of_neighbours(search, frame + 1) && like <= allowed; i++)
        like += i != frame && !isnan(search->frame_ms[i]) &&
                !frame_stands_out(search->frame_ms[frame], search->frame_ms[i]);
    return like > allowed;
}

/* If the frame is a stutter, this also gives the usual frame that it stands out from. */
static bool is_stutter(const Search *search, size_t frame, Usual *usual) {
    double frame_ms = search->frame_ms[frame];
    bool lone = is_lone(search, frame);

    if (is_starting(search, frame) || !frame_stands_out(frame_ms, 0) ||
        is_like_its_neighbours(search, frame, lone ? LONE_USUAL_PERCENT : USUAL_PERCENT))
        return false;

    Neighbours neighbours = find_neighbours(search, frame, frame + 1);
    *usual = usual_of(search, &neighbours, USUAL_PERCENT);
    if (frame_stands_out(frame_ms, usual->frame_ns / NS_PER_MS))
        return neighbours.count;
    *usual = usual_of(search, &neighbours, LONE_USUAL_PERCENT);
    return lone && frame_stands_out(frame_ms, usual->frame_ns / NS_PER_MS) &&
           frame_ms >= LONE_FACTOR * usual->frame_ns / NS_PER_MS;
}

static bool is_in_burst(Search *search, size_t frame) {
    const double *frame_ms = search->frame_ms;
    double shortest_ms = INFINITY;
    size_t end = frame;

    if (frame < search->burst_end || !frame || is_starting(search, frame))
        return frame < search->burst_end;
    while (end < search->series->count && end - frame <= BURST_FRAMES_MAX &&
           frame_stands_out(frame_ms[end], frame_ms[frame - 1]))
        shortest_ms = fmin(shortest_ms, frame_ms[end++]);
    if (end - frame < 2 || end - frame > BURST_FRAMES_MAX || end == search->series->count ||
        !frame_stands_out(shortest_ms, find_usual(search, frame, end).frame_ns / NS_PER_MS))
        return false;
    search->burst_first = frame;
    search->burst_end = end;
    return true;
}

/* Adds the frames from @first up to @end as one hitch, with the cause of the longest of them. */
static int add(const Search *search, size_t first, size_t end, Usual usual) {
    const Present *presents = search->series->presents, *longest = &presents[first];
    Hitch *hitch = ARRAY_APPEND(search->hitches->items, search->hitches->count);

    if (!hitch)
        return -ENOMEM;
    FOREACH_ARRAY (frame, &presents[first], end - first)
        if (frame_duration_ns(frame) > frame_duration_ns(longest))
            longest = frame;
    *hitch = (Hitch){{presents[first].start_ns, presents[end - 1].time_ns},
                     search->series,
                     first,
                     end - first,
                     presents[first].fate};
    hitch->duration_ms = (double)(hitch->span.end_ns - hitch->span.start_ns) / NS_PER_MS;
    hitch->lost_ms = hitch->duration_ms - usual.frame_ns / NS_PER_MS;
    return blame_find(&hitch->blame, search->capture, longest, usual);
}

/* A freeze among other freezes does not stand out from its neighbours, so it is measured against
 * the whole run. */
static int add_if_stutter(Search *search, size_t frame) {
    double frame_ms = search->frame_ms[frame];
    Usual usual;

    if (is_in_burst(search, frame)) {
        usual = find_usual(search, search->burst_first, search->burst_end);
    } else if (!is_stutter(search, frame, &usual)) {
        if (frame_ms < FREEZE_MS || !series_has_freezes(search->series, search->median_ms))
            return 0;
        usual = (Usual){search->median_ms * NS_PER_MS, search->median_ms * NS_PER_MS,
                        .has_checkups = true};
    }
    return add(search, frame, frame + 1, usual);
}

int hitches_find(Hitches *hitches, const Capture *capture, const Series *series,
                 const double *frame_ms, double median_ms) {
    Search search = {hitches, capture, series, frame_ms, median_ms};
    int r = 0;

    *hitches = (Hitches){};
    for (size_t first = 0, end; first < series->count && r >= 0; first = end) {
        FrameFate fate = series->presents[first].fate;

        end = first + 1;
        while (end < series->count && series->presents[end].continues_pause)
            end++;
        if (frame_fate_is_pause(fate))
            r = add(&search, first, end, find_usual(&search, first, end));
        else if (fate == FRAME_COUNTS)
            r = add_if_stutter(&search, first);
    }
    return r;
}

const Hitch *hitches_at(const Hitches *hitches, int64_t time_ns) {
    size_t next = SORTED_FIND(hitches->items, hitches->count, time_ns);

    return next && time_ns <= hitches->items[next - 1].span.end_ns ? &hitches->items[next - 1]
                                                                   : NULL;
}

static int compare_with_frame(const void *frame, const void *item) {
    const Hitch *hitch = item;

    return *(const size_t *)frame < hitch->frame
               ? -1
               : *(const size_t *)frame >= hitch->frame + hitch->frame_count;
}

const Hitch *hitches_of_frame(const Hitches *hitches, size_t frame) {
    return hitches->count
               ? bsearch(&frame, hitches->items, hitches->count, sizeof(Hitch), compare_with_frame)
               : NULL;
}
