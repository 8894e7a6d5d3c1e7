/* SPDX-License-Identifier: MIT */
#include "agent/analysis/hitches.h"

#include <math.h>

#include "daemon/common/clock.h"

/* A stutter is longer, by both this factor and this margin, than USUAL_PERCENT of its neighbours.
 * Their median would not do, because frame generation makes every second frame short. */
#define STUTTER_FACTOR 1.5
#define STUTTER_MARGIN_MS 5
#define USUAL_PERCENT 80
#define NEIGHBOURS_EACH_SIDE 30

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

static bool is_stutter(const Search *search, size_t frame) {
    size_t allowed = 2 * NEIGHBOURS_EACH_SIDE * (100 - USUAL_PERCENT) / 100, timed = 0, like = 0;

    if (is_starting(search, frame) || !frame_stands_out(search->frame_ms[frame], 0))
        return false;
    for (size_t i = first_neighbour(frame);
         i < end_of_neighbours(search, frame + 1) && like <= allowed; i++)
        if (i != frame && !isnan(search->frame_ms[i])) {
            timed++;
            like += !frame_stands_out(search->frame_ms[frame], search->frame_ms[i]);
        }
    return timed && like * 100 <= timed * (100 - USUAL_PERCENT);
}

static double usual_of(double *figures, size_t count) {
    figures_sort(figures, count);
    return count ? percentile(figures, count, USUAL_PERCENT) : 0;
}

/* Returns the usual times of the neighbours of the frames from @first up to @end. */
static Usual find_usual(const Search *search, size_t first, size_t end) {
    double frame[2 * NEIGHBOURS_EACH_SIDE], cpu[COUNT_OF(frame)], runnable[COUNT_OF(frame)];
    size_t count = 0;

    for (size_t i = first_neighbour(first); i < end_of_neighbours(search, end); i++) {
        const Present *present = &search->series->presents[i];

        if ((i >= first && i < end) || isnan(search->frame_ms[i]))
            continue;
        cpu[count] = present->cpu_us * (double)NS_PER_US;
        runnable[count] = present->runnable_us * (double)NS_PER_US;
        frame[count++] = search->frame_ms[i] * NS_PER_MS;
    }

    Usual usual = {usual_of(frame, count), usual_of(cpu, count), usual_of(runnable, count),
                   .has_checkups = !search->series->domain};
    usual.has_times = !search->series->domain || search->series->presents[first].cpu_us;
    if (!usual.has_times)
        usual.cpu_ns = usual.frame_ns;
    return usual;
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
    return blame_find(&hitch->blame, &search->capture->evidence, longest, usual);
}

/* A freeze among other freezes does not stand out from its neighbours, so it is measured against
 * the whole run. */
static int add_if_stutter(Search *search, size_t frame) {
    double frame_ms = search->frame_ms[frame];
    Usual usual;

    if (is_in_burst(search, frame))
        usual = find_usual(search, search->burst_first, search->burst_end);
    else if (is_stutter(search, frame))
        usual = find_usual(search, frame, frame + 1);
    else if (series_has_freezes(search->series, search->median_ms) && frame_ms >= FREEZE_MS)
        usual = (Usual){search->median_ms * NS_PER_MS, search->median_ms * NS_PER_MS,
                        .has_times = true, .has_checkups = true};
    else
        return 0;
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
