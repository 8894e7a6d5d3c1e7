/* SPDX-License-Identifier: MIT */
/* These tests go from events through a real capture file to frame times, with orders of calls that
 * the workloads cannot bring about at will. Event number N happens at N milliseconds. */
#include "tests/unit/unit.h"

#include <math.h>

#include "agent/capture/capture.h"
#include "daemon/common/clock.h"
#include "daemon/helpers/record/frames/timeline.h"

#define VULKAN(role_, ...) \
    { .api = API_VULKAN, .role = ROLE_##role_, __VA_ARGS__ }
#define EGL(role_, ...) \
    { .api = API_EGL, .role = ROLE_##role_, __VA_ARGS__ }
#define RECORD(...) record((Event[]){__VA_ARGS__}, COUNT_OF(((Event[]){__VA_ARGS__})))

static Capture record(Event *events, size_t count) {
    CaptureInfo info = {};
    Timeline timeline;
    Capture capture;
    Writer writer;
    Reason why;

    capture_id_generate(info.id);
    assert_int_equal(writer_open(&writer, ".", &info), 0);
    timeline_init(&timeline, &writer, 0);
    for (size_t i = 0; i < count; i++) {
        events[i].time = events[i].time ?: (i + 1) * NS_PER_MS;
        timeline_add_event(&timeline, &events[i]);
    }
    timeline_clear(&timeline);
    assert_int_equal(writer_commit(&writer), 0);
    writer_close(&writer);
    assert_int_equal(capture_read(&capture, writer.file.path, &why), 0);
    return capture;
}

/* Each series is expected in the form "frames:width:mode". */
static void expect_series(Capture capture, const char *expected) {
    char text[256] = "";

    FOREACH_ARRAY (series, capture.series, capture.series_count)
        snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s%zu:%d:%s",
                 text[0] ? " " : "", series->count, (int)series->width, series->mode);
    capture_clear(&capture);
    assert_string_equal(text, expected);
}

/* Checks the frame times of the first series. */
static void expect_times(Capture capture, const char *expected) {
    char text[256] = "";

    for (size_t i = 0; i < capture.series->count; i++) {
        double time = series_figure(capture.series, FRAME_FIGURE_FRAME_TIME, i);

        snprintf(text + strlen(text), sizeof(text) - strlen(text), isnan(time) ? "- " : "%.0f ",
                 time);
    }
    capture_clear(&capture);
    assert_string_equal(text, expected);
}

static void swapchains_made_side_by_side_go_to_their_own_windows(void **state) {
    expect_series(RECORD(VULKAN(SWAPCHAIN_CREATE, .window = 1, .width = 10, .tid = 7),
                         VULKAN(SWAPCHAIN_CREATE, .window = 2, .width = 20, .tid = 8),
                         VULKAN(SWAPCHAIN_CREATE, .window = 3, .width = 30, .tid = 8),
                         VULKAN(SWAPCHAIN_IMAGES, .handle = 200, .tid = 8),
                         VULKAN(SWAPCHAIN_IMAGES, .handle = 200, .tid = 8),
                         VULKAN(SWAPCHAIN_IMAGES, .handle = 100, .tid = 7),
                         VULKAN(SWAPCHAIN_IMAGES, .handle = 300, .tid = 8),
                         VULKAN(PRESENT_VULKAN, .handle = 100),
                         VULKAN(PRESENT_VULKAN, .handle = 200),
                         VULKAN(PRESENT_VULKAN, .handle = 300)),
                  "1:10:immediate 1:20:immediate 1:30:immediate");
}

static void a_new_window_with_an_old_ones_handles_is_a_new_series(void **state) {
    expect_series(
        RECORD(VULKAN(PRESENT_VULKAN, .handle = 100), VULKAN(SWAPCHAIN_DESTROY, .handle = 100),
               VULKAN(WINDOW_DESTROY, .window = 1),
               VULKAN(SWAPCHAIN_CREATE, .window = 1, .width = 10, .mode = 2),
               VULKAN(SWAPCHAIN_IMAGES, .handle = 100), VULKAN(PRESENT_VULKAN, .handle = 100),
               VULKAN(SWAPCHAIN_DESTROY, .handle = 100), VULKAN(WINDOW_DESTROY, .window = 1),
               VULKAN(SWAPCHAIN_CREATE, .window = 1, .width = 20, .mode = 1000111000),
               VULKAN(SWAPCHAIN_IMAGES, .handle = 100), VULKAN(PRESENT_VULKAN, .handle = 100),
               EGL(PRESENT, .handle = 100), EGL(SURFACE_DESTROY, .handle = 100),
               EGL(PRESENT, .handle = 100)),
        "1:0: 1:10:fifo 1:20:other 1:0: 1:0:");
}

static void a_replaced_swapchain_still_presents_to_its_window(void **state) {
    expect_series(
        RECORD(VULKAN(PRESENT_VULKAN, .handle = 100),
               VULKAN(SWAPCHAIN_CREATE, .handle = 100, .window = 1, .width = 10, .mode = 1),
               VULKAN(SWAPCHAIN_IMAGES, .handle = 200), VULKAN(PRESENT_VULKAN, .handle = 100),
               VULKAN(PRESENT_VULKAN, .handle = 200)),
        "3:10:mailbox");
}

static void what_could_be_either_windows_stays_unknown(void **state) {
    expect_series(RECORD(EGL(SURFACE_CREATE, .window = 1, .width = 10),
                         EGL(SURFACE_CREATE, .window = 2, .width = 20),
                         EGL(INTERVAL_DISPLAY, .mode = 1), EGL(PRESENT, .handle = 200),
                         EGL(PRESENT, .handle = 100), EGL(PRESENT, .handle = 200)),
                  "2:0: 1:0:");
}

static void the_longest_idle_surface_is_forgotten_first(void **state) {
    static Event events[2 * SURFACES_MAX + 3];

    for (size_t i = 0; i < COUNT_OF(events); i++)
        events[i] = (Event)EGL(PRESENT, .handle = i % 2 ? 1 + i : 1);
    _cleanup_(capture_clear) Capture capture = record(events, COUNT_OF(events));
    assert_int_equal(capture.series[0].count, SURFACES_MAX + 2);
    assert_int_equal(capture.series_count, SURFACES_MAX + 2);
}

static void a_loss_on_any_surface_takes_the_frame_time_around_it(void **state) {
    expect_times(RECORD(EGL(PRESENT, .handle = 1), EGL(PRESENT, .handle = 1),
                        EGL(PRESENT, .handle = 2), EGL(PRESENT, .handle = 2, .lost = 5),
                        EGL(PRESENT, .handle = 1, .lost = 5), EGL(PRESENT, .handle = 1, .lost = 5)),
                 "- 1 - 1 ");
}

static void presents_of_two_threads_are_put_in_order(void **state) {
    expect_times(RECORD(EGL(PRESENT, .handle = 1), EGL(PRESENT, .handle = 1, .time = 9 * NS_PER_MS),
                        EGL(PRESENT, .handle = 1)),
                 "- 2 6 ");
}

static void the_pace_is_that_of_the_last_second(void **state) {
    PaceMeter meter = {};
    Pace pace;

    for (int64_t ms = 100010; ms <= 120000; ms += 10)
        pace_meter_add(&meter, ms * NS_PER_MS, (ms == 115000 ? 80 : 10) * NS_PER_MS);
    pace_meter_read(&meter, 120 * NS_PER_S, &pace, &(unsigned){0});
    assert_float_equal(pace.fps, 100, 0.01);
    assert_float_equal(pace.worst_ms[PACE_STEPS - 21], 80, 0.01);

    pace = (Pace){};
    pace_meter_read(&meter, 140 * NS_PER_S, &pace, &(unsigned){0});
    assert_float_equal(pace.fps, 0, 0);
}

UNIT_MAIN(TEST(swapchains_made_side_by_side_go_to_their_own_windows),
          TEST(a_new_window_with_an_old_ones_handles_is_a_new_series),
          TEST(a_replaced_swapchain_still_presents_to_its_window),
          TEST(what_could_be_either_windows_stays_unknown),
          TEST(the_longest_idle_surface_is_forgotten_first),
          TEST(a_loss_on_any_surface_takes_the_frame_time_around_it),
          TEST(presents_of_two_threads_are_put_in_order), TEST(the_pace_is_that_of_the_last_second))
