/* SPDX-License-Identifier: MIT */
#include "agent/analysis/hitches.h"

#include <math.h>

#include "agent/analysis/frames.h"
#include "agent/analysis/stack.h"
#include "daemon/common/clock.h"

/* A stutter is so much longer, both ways, than USUAL_PERCENT of its neighbours on both sides. Not
 * than their median, because frame generation makes every second frame short. */
#define STUTTER_FACTOR 1.5
#define STUTTER_MARGIN_MS 5

/* So many slow frames in a row, between faster ones, are each a stutter too. */
#define BURST_FRAMES_MAX 60
_Static_assert(BURST_FRAMES_MAX + NEIGHBOURS_EACH_SIDE < HITCH_CONTEXT_FRAMES, "");

/* Until then a program is starting, and has no pace yet. */
#define FIRST_FRAMES 5

/* So many slow frames in a row are a pause too, if they take PAUSE_MS in all. */
#define PAUSE_FRAMES_MIN 4
#define PAUSE_FRAME_MS 90

/* A program that uses so much of a core in a pause is loading. */
#define BUSY_MIN 0.25

const char *const hitch_kind_names[] = {"stutter", "loading", "idle", "unknown"};

typedef struct Search {
    Hitches *hitches;
    const Capture *capture;
    const Series *series;
    const double *frame_ms;
    size_t burst_first, burst_end; /* the last that was found */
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

/* Around the frames from @first up to @end. */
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

/* The highest of three measures counts, as each may have missed the work. */
static HitchKind kind_of_pause(const Search *search, const Hitch *hitch) {
    const Capture *capture = search->capture;
    const CaptureEvidence *evidence = &capture->evidence;
    size_t first = SORTED_FIND(capture->usage, capture->usage_count, hitch->span.start_ns);
    size_t end = SORTED_FIND(capture->usage, capture->usage_count, hitch->span.end_ns);
    size_t samples = SORTED_FIND(evidence->samples, evidence->sample_count, hitch->span.end_ns) -
                     SORTED_FIND(evidence->samples, evidence->sample_count, hitch->span.start_ns);
    double busy_ms = 0;

    if (capture->head.info.via == VIA_IMPORT)
        return HITCH_UNKNOWN;
    FOREACH_ARRAY (present, &search->series->presents[hitch->frame], hitch->frame_count)
        busy_ms += present->cpu_us / (double)US_PER_MS;
    busy_ms = fmax(busy_ms, (double)samples * SAMPLE_NS / NS_PER_MS);
    if (end > first)
        busy_ms =
            fmax(busy_ms, (double)(capture->usage[end - 1].cpu_ns - capture->usage[first].cpu_ns) /
                              NS_PER_MS);
    return busy_ms >= hitch->duration_ms * BUSY_MIN ||
                   chain_end(&hitch->blame.chain)->cause == CAUSE_IO
               ? HITCH_LOADING
               : HITCH_IDLE;
}

/* Of several frames the second gets the blame, as the first may have set a new scene up. */
static int describe(const Search *search, size_t first, size_t end, Hitch *hitch) {
    const Present *presents = search->series->presents;
    Usual usual = end <= search->burst_end
                      ? find_usual(search, search->burst_first, search->burst_end)
                      : find_usual(search, first, end);

    *hitch = (Hitch){
        {presents[first].start_ns, presents[end - 1].time_ns}, search->series, first, end - first};
    hitch->duration_ms = (double)(hitch->span.end_ns - hitch->span.start_ns) / NS_PER_MS;
    hitch->lost_ms = hitch->duration_ms - usual.frame_ns / NS_PER_MS;
    return blame_find(&hitch->blame, &search->capture->evidence, &presents[MIN(first + 1, end - 1)],
                      usual);
}

static int add(const Search *search, const Hitch *hitch) {
    Hitch *place = ARRAY_APPEND(search->hitches->items, search->hitches->count);

    if (place)
        *place = *hitch;
    return place ? 0 : -ENOMEM;
}

static int add_single(Search *search, size_t frame) {
    const CaptureEvidence *evidence = &search->capture->evidence;
    bool stutters = is_in_burst(search, frame) || is_stutter(search, frame);
    bool may_pause = !search->series->domain; /* what a program marks is meant to count */
    bool is_long = may_pause && search->frame_ms[frame] >= PAUSE_MS;
    Hitch hitch;

    if (!stutters && !is_long)
        return 0;
    if (describe(search, frame, frame + 1, &hitch) < 0)
        return -ENOMEM;

    const Deed *end = chain_end(&hitch.blame.chain);
    if (may_pause && end->cause != CAUSE_CPU && stack_awaits_input(evidence, end->stack))
        hitch.kind = HITCH_IDLE;
    else if (is_long && hitch.lost_ms < hitch.duration_ms &&
             hitch.duration_ms >= (hitch.duration_ms - hitch.lost_ms) * PAUSE_FACTOR)
        hitch.kind = kind_of_pause(search, &hitch);
    else if (!stutters)
        return 0;
    return add(search, &hitch);
}

/* Gives 1 if the slow frames from @first up to @end are a pause. A heavy scene is none. */
static int add_run(const Search *search, size_t first, size_t end) {
    const Present *presents = search->series->presents;
    Hitch hitch;

    if (search->series->domain || end - first < PAUSE_FRAMES_MIN ||
        presents[end - 1].time_ns - presents[first].start_ns < PAUSE_MS * NS_PER_MS)
        return 0;
    if (describe(search, first, end, &hitch) < 0)
        return -ENOMEM;

    const Deed *deed = chain_end(&hitch.blame.chain);
    double usual_ms = hitch.duration_ms - hitch.lost_ms;
    if (usual_ms <= 0 || hitch.duration_ms / (double)hitch.frame_count < usual_ms * PAUSE_FACTOR ||
        deed->cause == CAUSE_PRESENT || stack_in_graphics(&search->capture->evidence, deed->stack))
        return 0;
    hitch.kind = kind_of_pause(search, &hitch);
    return add(search, &hitch) ?: 1;
}

int hitches_find(Hitches *hitches, const Capture *capture, const Series *series,
                 const double *frame_ms) {
    Search search = {hitches, capture, series, frame_ms};
    int r = 0;

    *hitches = (Hitches){};
    for (size_t first = series->folded.count ? 0 : 1, end; first < series->count && r >= 0;
         first = end) {
        for (end = first + 1; end < series->count && frame_ms[first] >= PAUSE_FRAME_MS &&
                              frame_ms[end] >= PAUSE_FRAME_MS;)
            end++;

        r = add_run(&search, first, end);
        for (size_t i = first; i < end && r == 0; i++)
            r = add_single(&search, i);
    }
    return MIN(r, 0);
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
