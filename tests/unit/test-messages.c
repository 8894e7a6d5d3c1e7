/* SPDX-License-Identifier: MIT */
/* These tests give the recorder orders of messages that no driver or server here brings about.
 * Event number N happens at N times 10 ms. */
#include "tests/unit/unit.h"

#include <math.h>

#include "agent/capture/capture.h"
#include "daemon/helpers/record/frames/clock-offset.h"
#include "daemon/helpers/record/frames/timeline.h"
#include "include/messages.h"

#define STEP_NS (10 * NS_PER_MS)

enum {
    MAIN,
    DRIVER
};
enum {
    WINDOW = 1,
    OTHER,
    CURSOR
};

#define MESSAGE(kind_, ...) \
    { .role = ROLE_MESSAGE, .kind = MESSAGE_##kind_, __VA_ARGS__ }
#define PRESENT(id, ...) \
    { .api = API_EGL, .role = ROLE_PRESENT, .handle = (id), __VA_ARGS__ }
#define CREATE(id) \
    { .api = API_EGL, .role = ROLE_SURFACE_CREATE, .window = (id) }
#define CLOCK MESSAGE(CLOCK, .mode = CLOCK_MONOTONIC)
#define ASK(thread, surface, object)                         \
    MESSAGE(FEEDBACK, .tid = (thread), .handle = (surface)), \
        MESSAGE(LISTEN, .tid = (thread), .handle = (object))
#define COMMIT(thread, surface)                            \
    MESSAGE(ATTACH, .tid = (thread), .handle = (surface)), \
        MESSAGE(COMMIT, .tid = (thread), .handle = (surface))
#define SHOWN(object, ...) MESSAGE(PRESENTED, .handle = (object), __VA_ARGS__)
#define DROPPED(object) MESSAGE(DISCARDED, .handle = (object))

#define EXPECT(figure, expected, ...)                               \
    expect(FRAME_FIGURE_##figure, expected, (Event[]){__VA_ARGS__}, \
           COUNT_OF(((Event[]){__VA_ARGS__})))

/* A frame is displayed at the moment at which that is reported, unless the event has a time. */
static void record(Writer *writer, Event *events, size_t count) {
    CaptureInfo info = {};
    Timeline timeline;

    capture_id_generate(info.id);
    assert_int_equal(writer_open(writer, ".", &info), 0);
    timeline_init(&timeline, writer, 0);
    for (size_t i = 0; i < count; i++) {
        events[i].time = events[i].time ?: (i + 1) * STEP_NS;
        if (events[i].kind == MESSAGE_PRESENTED && !events[i].end)
            events[i].end = events[i].time;
        timeline_add_event(&timeline, &events[i]);
    }
    timeline_clear(&timeline);
    assert_int_equal(writer_commit(writer), 0);
    writer_close(writer);
}

/* Each frame is expected as its figure, "x" if it was dropped, or "-". A "/" ends each window. */
static void expect(FrameFigure figure, const char *expected, Event *events, size_t count) {
    _cleanup_(freep) char *text = NULL;
    FILE *out = open_memstream(&text, &(size_t){0});
    Capture capture;
    Writer writer;

    record(&writer, events, count);
    assert_int_equal(capture_read(&capture, writer.file.path, &(Reason){}), 0);
    FOREACH_ARRAY (series, capture.series, capture.series_count) {
        for (size_t i = 0; i < series->count; i++) {
            double value = series_figure(series, figure, i);

            fprintf(out,
                    series->presents[i].is_dropped ? "x "
                    : isnan(value)                 ? "- "
                                                   : "%.0f ",
                    value);
        }
        fputc('/', out);
    }
    fclose(out);
    capture_clear(&capture);
    assert_string_equal(text, expected);
}

static void a_driver_asks_inside_the_present_and_commits_twice(void **state) {
    EXPECT(DISPLAYED, "120 x /", CLOCK, PRESENT(WINDOW), ASK(MAIN, WINDOW, 7), COMMIT(MAIN, WINDOW),
           MESSAGE(COMMIT, .handle = WINDOW), PRESENT(WINDOW), ASK(MAIN, WINDOW, 8),
           COMMIT(MAIN, WINDOW), DROPPED(8), SHOWN(7));
}

static void one_call_presents_two_windows(void **state) {
    EXPECT(DISPLAYED, "x /110 /", CLOCK, PRESENT(WINDOW), PRESENT(OTHER, .time = 2 * STEP_NS),
           ASK(MAIN, WINDOW, 7), COMMIT(MAIN, WINDOW), ASK(MAIN, OTHER, 8), COMMIT(MAIN, OTHER),
           DROPPED(7), SHOWN(8));
}

static void feedback_on_anything_but_a_frame_is_ignored(void **state) {
    EXPECT(DISPLAYED, "- /", CLOCK, ASK(MAIN, WINDOW, 7), MESSAGE(COMMIT, .handle = WINDOW),
           PRESENT(WINDOW), COMMIT(MAIN, WINDOW), ASK(MAIN, CURSOR, 8), COMMIT(MAIN, CURSOR),
           SHOWN(7), SHOWN(8));
}

static void a_reused_address_is_a_new_object(void **state) {
    EXPECT(DISPLAYED, "- x /", ASK(MAIN, WINDOW, 7), PRESENT(WINDOW), COMMIT(MAIN, WINDOW),
           ASK(MAIN, WINDOW, 7), PRESENT(WINDOW), COMMIT(MAIN, WINDOW), DROPPED(7));
}

static void two_requests_before_their_listeners_are_in_doubt(void **state) {
    EXPECT(DISPLAYED, "- /- /", MESSAGE(FEEDBACK, .handle = WINDOW), ASK(MAIN, OTHER, 7),
           MESSAGE(LISTEN, .handle = 8), PRESENT(WINDOW), COMMIT(MAIN, WINDOW), PRESENT(OTHER),
           COMMIT(MAIN, OTHER), DROPPED(7), DROPPED(8));
}

static void a_lost_event_ends_the_requests_before_it(void **state) {
    EXPECT(DISPLAYED, "- /", ASK(MAIN, WINDOW, 7), PRESENT(WINDOW),
           MESSAGE(ATTACH, .handle = WINDOW, .lost = 1), MESSAGE(COMMIT, .handle = WINDOW),
           DROPPED(7));
}

#define DRIVER_COMMITS(object) ASK(DRIVER, WINDOW, object), COMMIT(DRIVER, WINDOW)

static void a_drivers_thread_is_followed_by_counting(void **state) {
    EXPECT(DISPLAYED, "x 90 x /", CLOCK, CREATE(WINDOW), PRESENT(WINDOW), DRIVER_COMMITS(7),
           PRESENT(WINDOW), PRESENT(WINDOW), COMMIT(MAIN, CURSOR), DRIVER_COMMITS(8), DROPPED(7),
           SHOWN(8), DRIVER_COMMITS(9), DROPPED(9));
}

static void a_commit_after_the_call_has_returned_is_not_the_presents(void **state) {
    EXPECT(DISPLAYED, "- /", PRESENT(WINDOW), {.role = ROLE_PRESENT_END, .start = STEP_NS},
           ASK(MAIN, CURSOR, 7), COMMIT(MAIN, CURSOR), DROPPED(7));
}

static void a_drivers_thread_that_may_have_skipped_a_frame_is_in_doubt(void **state) {
    EXPECT(DISPLAYED, "- - /", CREATE(WINDOW), PRESENT(WINDOW), PRESENT(WINDOW), DRIVER_COMMITS(7),
           DROPPED(7));
}

static void a_drivers_thread_is_in_doubt_after_a_late_attach(void **state) {
    EXPECT(DISPLAYED, "- /", PRESENT(WINDOW), DRIVER_COMMITS(7), DROPPED(7));
}

#define FRAME(object) ASK(MAIN, WINDOW, object), PRESENT(WINDOW), COMMIT(MAIN, WINDOW)

static void a_time_that_fits_no_clock_is_left_out(void **state) {
    EXPECT(DISPLAYED, "- 30 /", CLOCK, FRAME(7), SHOWN(7, .end = STEP_NS), FRAME(7), SHOWN(7));
    EXPECT(DISPLAYED, "- /", MESSAGE(CLOCK, .mode = CLOCK_MONOTONIC_COARSE), FRAME(7), SHOWN(7));
}

static void a_clock_that_was_not_named_is_found(void **state) {
    EXPECT(DISPLAYED, "25 /", FRAME(7),
           SHOWN(7, .end = 55 * NS_PER_MS - clock_offset_ns(CLOCK_REALTIME)));
}

#define PRESS(ms) MESSAGE(PRESS, .value = (ms))

static void the_earliest_press_counts_in_each_window(void **state) {
    EXPECT(LATENCY, "- 35 - /- 45 /", PRESENT(WINDOW), PRESENT(OTHER), PRESS(15), PRESS(25),
           PRESENT(WINDOW), PRESENT(OTHER), PRESENT(WINDOW));
}

static void a_stamp_by_an_unknown_clock_gives_no_latency(void **state) {
    uint32_t wall_ms = -clock_offset_ns(CLOCK_REALTIME) / NS_PER_MS;

    EXPECT(LATENCY, "- /", PRESS(wall_ms + 100000), PRESENT(WINDOW));
}

/* The script has a time for each press and a negative one for each release. */
#define EXPECT_PRESSES(expected, ...) \
    expect_presses(expected, (int[]){__VA_ARGS__}, COUNT_OF(((int[]){__VA_ARGS__})))

static void expect_presses(const char *expected, const int *times, size_t count) {
    Repeats repeats = {};
    char text[128] = "";

    FOREACH_ARRAY (time, times, count)
        if (*time < 0)
            repeats_take_release(&repeats, -*time);
        else if (repeats_take_press(&repeats, *time))
            text_list_add(text, sizeof(text), "%d", *time);
    assert_string_equal(text, expected);
}

static void repeats_are_told_by_their_rhythm(void **state) {
    /* A key is held, and its repeats come with releases. A second key is pressed between two. */
    EXPECT_PRESSES("100, 680, 900", 100, -600, 600, -640, 640, 680, -690, 900);

    /* Without releases, the rhythm is known from the third repeat on, and for every later hold. */
    EXPECT_PRESSES("100, 600, 640, 1000", 100, 600, 640, 680, 735, -740, 1000, 1500, 1540, -1550);

    /* A second key is pressed between two repeats, and repeats when the first has been released. */
    EXPECT_PRESSES("100, 600, 640, 740", 100, 600, 640, 680, 720, 740, -800, 1240, 1280, -1290,
                   1320);

    /* Keys overlap, or the program takes no releases, and none is held for long. */
    EXPECT_PRESSES("100, 300, 1000, 1150", 100, 300, -400, -450, 1000, 1150, -1200, -1300);
    EXPECT_PRESSES("100, 130, 160, 190, 900", 100, 130, 160, 190, 900);

    /* An input method hands each event back. */
    EXPECT_PRESSES("100, 300", 100, 100, -200, 300, -200, 300);
}

UNIT_MAIN(TEST(a_driver_asks_inside_the_present_and_commits_twice),
          TEST(one_call_presents_two_windows), TEST(feedback_on_anything_but_a_frame_is_ignored),
          TEST(a_reused_address_is_a_new_object),
          TEST(two_requests_before_their_listeners_are_in_doubt),
          TEST(a_lost_event_ends_the_requests_before_it),
          TEST(a_drivers_thread_is_followed_by_counting),
          TEST(a_commit_after_the_call_has_returned_is_not_the_presents),
          TEST(a_drivers_thread_that_may_have_skipped_a_frame_is_in_doubt),
          TEST(a_drivers_thread_is_in_doubt_after_a_late_attach),
          TEST(a_time_that_fits_no_clock_is_left_out), TEST(a_clock_that_was_not_named_is_found),
          TEST(the_earliest_press_counts_in_each_window),
          TEST(a_stamp_by_an_unknown_clock_gives_no_latency),
          TEST(repeats_are_told_by_their_rhythm))
