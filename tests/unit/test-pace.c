/* SPDX-License-Identifier: MIT */
/* The watchdog's rule for when a frame is overdue. */
#include "tests/unit/unit.h"

#include "bpf/pace.h"

#define PLAY(pace, times, ...) \
    play(pace, times, (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})))

/* Plays the frames @times over, and returns how many of them passed the early deadline. */
static int play(FramePace *pace, int times, const double *frames_ms, size_t count) {
    int overdue = 0;

    while (times-- > 0)
        FOREACH_ARRAY (frame_ms, frames_ms, count) {
            __s64 frame = (__s64)(*frame_ms * MS);

            overdue += pace->frames && frame > pace_early_deadline(pace);
            pace_add_frame(pace, frame);
        }
    return overdue;
}

static void steady_frames_are_never_overdue(void **state) {
    static const double frames_ms[] = {0.3, 1, 4.2, 16.7, 33.3, 1000};

    FOREACH_ARRAY (frame_ms, frames_ms, COUNT_OF(frames_ms)) {
        FramePace pace = {};

        assert_int_equal(PLAY(&pace, 500, *frame_ms), 0);
        assert_false(pace_has_dropped(&pace));
    }
}

static void long_first_frames_are_forgotten_before_a_frame_can_stutter(void **state) {
    FramePace pace = {};

    PLAY(&pace, 1, 3000, 400, 16, 16);
    assert_in_range(pace_deadline(&pace), 16 * MS, 24 * MS);
}

static void one_long_frame_does_not_hide_the_next_stutter(void **state) {
    FramePace pace = {};

    PLAY(&pace, 100, 16);
    PLAY(&pace, 1, 5000);
    assert_in_range(pace_deadline(&pace), 16 * MS, 24 * MS);
}

static void a_new_pace_is_followed_within_two_blocks(void **state) {
    FramePace pace = {};

    PLAY(&pace, 101, 5);
    assert_in_range(PLAY(&pace, 200, 60), PACE_BLOCK_FRAMES, 2 * PACE_BLOCK_FRAMES);
    PLAY(&pace, 2 * PACE_BLOCK_FRAMES, 10);
    assert_in_range(pace_deadline(&pace), 10 * MS, 15 * MS);
}

static void a_stall_in_every_fourth_frame_stays_overdue(void **state) {
    FramePace pace = {};

    assert_int_equal(PLAY(&pace, 500, 8, 8, 8, 48), 500);
}

static void the_bursts_of_frame_generation_are_not_overdue(void **state) {
    static const double burst_ms[] = {20, 0.3, 0.1, 0.2, 0.3, 0.1};

    for (size_t count = 2; count <= COUNT_OF(burst_ms); count++) {
        FramePace pace = {};

        assert_int_equal(play(&pace, 200, burst_ms, count), 0);
        assert_int_equal(PLAY(&pace, 1, 30), 1);
    }
}

static void the_stalls_of_a_very_fast_program_are_not_taken_for_its_pace(void **state) {
    FramePace pace = {};

    for (int i = 0; i < 100; i++) {
        PLAY(&pace, 29, 0.5);
        assert_int_equal(PLAY(&pace, 1, 20), 1);
    }
}

/* The 80th percentile of these frames is 34 ms, so the smallest stutter takes 51 ms. */
static void uneven_frames_are_seldom_overdue_but_half_of_a_stutter_is_seen(void **state) {
    FramePace pace = {};
    unsigned short seed[3] = {1};
    int overdue = 0, seen_late = 0;

    for (int i = 0; i < 2000; i++) {
        overdue += PLAY(&pace, 1, 10 + 30 * erand48(seed));
        seen_late += pace_early_deadline(&pace) > (34 + 51) * MS / 2;
    }
    assert_in_range(overdue, 0, 2000 / 5);
    assert_in_range(seen_late, 0, 2000 / 20);
}

static void a_drop_in_pace_lasts_for_some_seconds(void **state) {
    FramePace pace = {};

    PLAY(&pace, 300, 16.7);
    PLAY(&pace, 2 * PACE_BLOCK_FRAMES, 33.3);
    assert_true(pace_has_dropped(&pace));
    PLAY(&pace, 5 * 30, 33.3);
    assert_true(pace_has_dropped(&pace));
    PLAY(&pace, 15 * 30, 33.3);
    assert_false(pace_has_dropped(&pace));
}

UNIT_MAIN(TEST(steady_frames_are_never_overdue),
          TEST(long_first_frames_are_forgotten_before_a_frame_can_stutter),
          TEST(one_long_frame_does_not_hide_the_next_stutter),
          TEST(a_new_pace_is_followed_within_two_blocks),
          TEST(a_stall_in_every_fourth_frame_stays_overdue),
          TEST(the_bursts_of_frame_generation_are_not_overdue),
          TEST(the_stalls_of_a_very_fast_program_are_not_taken_for_its_pace),
          TEST(uneven_frames_are_seldom_overdue_but_half_of_a_stutter_is_seen),
          TEST(a_drop_in_pace_lasts_for_some_seconds))
