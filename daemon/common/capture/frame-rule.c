/* SPDX-License-Identifier: MIT */
#include "daemon/common/capture/frame-rule.h"

#include "daemon/common/macros.h"
#include "daemon/common/sorted.h"

/* Drawing is steady from a frame on if few of the next frames are long, and none of the leading
 * ones is. At a slow pace fewer frames will do, provided that none is long, so that slow play is
 * not mistaken for loading. */
#define STEADY_FRAMES 30
#define STEADY_LEAD_FRAMES 10
#define STEADY_LONG_MAX 3
#define STEADY_SLOW_FRAMES 6
#define STEADY_SLOW_NS (3 * NS_PER_S)

/* Drawing is also steady if each of four such stretches has long frames, but no more than a
 * third. */
#define HITCHING_FRAMES (4 * STEADY_FRAMES)
#define HITCHING_LONG_MAX (STEADY_FRAMES / 3)

/* A frame is long if it exceeds the median of those frames by both this factor and this margin. */
#define LONG_FACTOR 2.5
#define LONG_MARGIN_NS (20 * NS_PER_MS)

/* Xwayland lets a hidden window present only when a timer of one second runs out (TIMER_LEN_FLIP in
 * xwayland-present.c). A run of such throttled frames begins with two that take a second exactly.
 * It continues through frames that a busy machine has delayed a little. */
#define THROTTLE_NS NS_PER_S
#define THROTTLE_EXACT_NS (15 * NS_PER_MS)
#define THROTTLE_NEAR_NS (60 * NS_PER_MS)

/* If a window is hidden from its start, evidence appears only after a few frames. */
#define THROTTLE_LOOK_AHEAD 10

/* The presents of two threads can be slightly out of order, but no frame ends before it starts. */
void frame_link(Present *frame, int64_t *last_ns) {
    frame->start_ns = MIN(frame->start_ns ?: *last_ns, frame->time_ns);
    *last_ns = MAX(*last_ns, frame->time_ns);
}

void gap_cursor_advance(GapCursor *cursor, int64_t time_ns) {
    for (; cursor->next < cursor->count && cursor->gaps[cursor->next].start_ns < time_ns;
         cursor->next++)
        cursor->end_ns = MAX(cursor->end_ns, cursor->gaps[cursor->next].end_ns);
}

bool frame_is_timed(const Present *frame, GapCursor *gaps) {
    gap_cursor_advance(gaps, frame->time_ns);
    return frame->start_ns >= 0 && frame->start_ns >= gaps->end_ns;
}

static bool is_long(const Present *frame, int64_t median_ns) {
    return (double)frame_duration_ns(frame) > (double)median_ns * LONG_FACTOR &&
           frame_duration_ns(frame) - median_ns > LONG_MARGIN_NS;
}

static int64_t median_of(const Present *const *frames, size_t count) {
    int64_t durations_ns[STEADY_FRAMES];

    for (size_t i = 0; i < count; i++)
        durations_ns[i] = frame_duration_ns(frames[i]);
    SORTED_SORT(durations_ns, count);
    return durations_ns[count / 2];
}

/* Returns how many frames it takes to tell whether drawing is steady, or 0 if @count is too few. */
static size_t count_needed(const Present *const *frames, size_t count) {
    for (size_t needed = STEADY_SLOW_FRAMES; needed <= count; needed++)
        if (needed == STEADY_FRAMES ||
            median_of(frames, needed) >= STEADY_SLOW_NS / (int64_t)needed)
            return needed;
    return 0;
}

static size_t count_long(const Present *const *frames, size_t count, int64_t median_ns) {
    size_t long_count = 0;

    for (size_t i = 0; i < count; i++)
        long_count += is_long(frames[i], median_ns);
    return long_count;
}

static int64_t longest_of(const Present *const *frames, size_t count) {
    int64_t longest_ns = 0;

    for (size_t i = 0; i < count; i++)
        longest_ns = MAX(longest_ns, frame_duration_ns(frames[i]));
    return longest_ns;
}

/* The length of the long frames plays no part, or else a longer freeze could give better
 * figures. */
static bool is_calm(const Present *const *frames, size_t count, int64_t median_ns) {
    return !count_long(frames, count < STEADY_FRAMES ? count : STEADY_LEAD_FRAMES, median_ns) &&
           count_long(frames, count, median_ns) <= STEADY_LONG_MAX;
}

/* Hitches that keep recurring are part of how the program plays, not of its start-up. The first
 * ones must not be much longer than the rest. */
static bool keeps_hitching(const Present *const *frames, int64_t median_ns) {
    for (size_t first = 0; first < HITCHING_FRAMES; first += STEADY_FRAMES) {
        size_t long_count = count_long(frames + first, STEADY_FRAMES, median_ns);

        if (long_count == 0 || long_count > HITCHING_LONG_MAX)
            return false;
    }
    return longest_of(frames, STEADY_FRAMES) <=
           2 * longest_of(frames + STEADY_FRAMES, HITCHING_FRAMES - STEADY_FRAMES);
}

/* A surface that never draws steadily has no start-up, so all of its frames count. */
bool frame_rule_find_startup(FrameRule *rule, const Present *frames, size_t count, GapCursor gaps,
                             bool all) {
    const Present *timed[STARTUP_FRAMES_MAX + HITCHING_FRAMES];
    size_t timed_count = 0;

    for (size_t i = 0; i < count && timed_count < COUNT_OF(timed); i++)
        if (frame_is_timed(&frames[i], &gaps))
            timed[timed_count++] = &frames[i];

    for (size_t first = 0; first < STARTUP_FRAMES_MAX; first++) {
        size_t left = timed_count - first, needed = count_needed(timed + first, left);

        /* A few calm frames at the very end do not turn all frames before them into a start-up. */
        if (!needed && (!all || left < MAX(first, STEADY_LEAD_FRAMES)))
            return all;
        if (timed[first]->start_ns - frames->time_ns > STARTUP_MAX_NS)
            break;

        int64_t median_ns = median_of(timed + first, needed ?: left);
        if (!is_calm(timed + first, needed ?: left, median_ns)) {
            if (left < HITCHING_FRAMES && !all)
                return false;
            if (left < HITCHING_FRAMES || !keeps_hitching(timed + first, median_ns))
                continue;
        }

        /* The start-up ends with its last long frame. Without a long frame there is no start-up. */
        while (first && !is_long(timed[first - 1], median_ns))
            first--;
        rule->startup_end_ns = first ? timed[first - 1]->time_ns : 0;
        break;
    }
    return true;
}

static bool takes_a_second(const Present *frame, int64_t tolerance_ns) {
    return frame->start_ns >= 0 && llabs(frame_duration_ns(frame) - THROTTLE_NS) <= tolerance_ns;
}

static bool is_in_driver(Place place) {
    return place == PLACE_DRIVER || place == PLACE_COMPOSITOR;
}

static bool begins_throttling(const Present *frames, size_t count, Place *place,
                              const Sightings *sightings) {
    size_t row = 0;

    while (row < MIN(count, THROTTLE_LOOK_AHEAD) && takes_a_second(&frames[row], THROTTLE_EXACT_NS))
        row++;
    for (size_t i = 1; i < row && *place == PLACE_UNSEEN; i++)
        *place = sightings_find_place(sightings, &frames[i]);
    return row >= 2 && is_in_driver(*place);
}

/* A slow frame without evidence is assumed to wait where the slow frame before it did. */
static FrameFate judge_by_evidence(FrameRule *rule, FrameRule before, const Present *frames,
                                   size_t count, const Sightings *sightings) {
    int64_t duration_ns = frame_duration_ns(frames);
    bool is_slow = duration_ns >= SLOW_FRAME_NS;
    Place place = sightings_find_place(sightings, frames) ?: is_slow ? before.place : PLACE_UNSEEN;

    if (before.throttled && is_slow && is_in_driver(place) &&
        duration_ns <= THROTTLE_NS + THROTTLE_NEAR_NS) {
        /* The last throttled frame is cut short when the window is shown again. */
        rule->throttled = takes_a_second(frames, THROTTLE_NEAR_NS);
        rule->place = place;
        return FRAME_HIDDEN;
    }
    rule->throttled = begins_throttling(frames, count, &place, sightings);
    rule->place = is_slow ? place : PLACE_UNSEEN;

    /* A Wayland compositor sends a hidden window no frame callbacks at all. */
    if (rule->throttled || (place == PLACE_COMPOSITOR && duration_ns >= FREEZE_NS))
        return FRAME_HIDDEN;

    /* Evidence may cover only a frame's beginning, and the input may have set off long work. */
    int64_t busy_ns = ((int64_t)frames->cpu_us + frames->runnable_us) * NS_PER_US;
    return place == PLACE_INPUT && busy_ns < MIN(duration_ns / 2, FREEZE_NS) ? FRAME_INPUT
                                                                             : FRAME_COUNTS;
}

void frame_rule_apply(FrameRule *rule, Present *frames, size_t count, GapCursor *gaps,
                      const Sightings *sightings) {
    FrameRule before = TAKE_AS(*rule, (FrameRule){rule->startup_end_ns});

    if (!frame_is_timed(frames, gaps))
        rule->last_fate = FRAME_UNTIMED;
    else if (frames->time_ns <= rule->startup_end_ns)
        rule->last_fate = FRAME_STARTUP;
    else if (frame_duration_ns(frames) < SEEN_MIN_NS) /* This spares most fast frames the search. */
        rule->last_fate = FRAME_COUNTS;
    else
        rule->last_fate = judge_by_evidence(rule, before, frames, count, sightings);

    frames->fate = rule->last_fate;
    frames->continues_pause = frames->fate == before.last_fate && frame_fate_is_pause(frames->fate);
}
