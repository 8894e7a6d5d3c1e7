/* SPDX-License-Identifier: MIT */
/* These tests go from the events of the GPU scheduler's probes through a real capture file to each
 * frame's GPU time. All times are in milliseconds. tests/vm has the tests of the probes. */
#include "tests/unit/unit.h"

#include "daemon/common/clock.h"
#include "daemon/helpers/record/frames/timeline.h"

#define AT(ms) ((uint64_t)(ms)*NS_PER_MS)
#define EVENT(role_, ms, ...) ((Event){.role = ROLE_##role_, .time = AT(ms), __VA_ARGS__})

#define QUEUE(ms) EVENT(GPU_QUEUED, ms)
#define DONE(queued, from, to) EVENT(GPU_DONE, to, .start = AT(from), .end = AT(queued))
#define VULKAN_TO(ms, swapchain, thread) \
    EVENT(PRESENT_VULKAN, ms, .api = API_VULKAN, .handle = (swapchain), .tid = (thread))
#define VULKAN(ms) VULKAN_TO(ms, 1, 1)
#define SWAP(ms) EVENT(PRESENT, ms, .api = API_EGL, .handle = 1)
#define RETURN(ms, called) EVENT(PRESENT_END, ms, .start = AT(called))

/* A job that runs as soon as it is submitted. */
#define JOB(from, to) QUEUE(from), DONE(from, from, to)

/* A first frame, which never has a time. */
#define FIRST JOB(1, 2), VULKAN(10)

#define FEED(...) feed((Event[]){__VA_ARGS__}, COUNT_OF(((Event[]){__VA_ARGS__})))

static Writer writer;
static Timeline timeline;

static int begin(void **state) {
    CaptureInfo info = {};

    capture_id_generate(info.id);
    timeline_init(&timeline, &writer, 0);
    return writer_open(&writer, ".", &info);
}

static int end(void **state) {
    timeline_clear(&timeline);
    writer_close(&writer);
    return 0;
}

static void feed(const Event *events, size_t count) {
    FOREACH_ARRAY (event, events, count)
        timeline_add_event(&timeline, event);
}

static const char *query(const char *sql) {
    static char text[REASON_MESSAGE_SIZE];
    sqlite3_stmt *statement = writer_prepare(&writer, sql, 0);

    assert_non_null(statement);
    text[0] = '\0';
    while (writer_step(&writer, statement))
        snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s%s", text[0] ? " " : "",
                 sqlite3_column_text(statement, 0));
    return text;
}

/* Each frame that has a GPU time is expected in the form "present:time". */
static void expect_times(const char *expected) {
    assert_string_equal(query("SELECT (time_ns / 1000000) || ':' || (gpu_ns / 1000000) FROM "
                              "frame_values WHERE gpu_ns NOT NULL ORDER BY time_ns"),
                        expected);
}

static const char *note(void) {
    return query("SELECT message FROM notes WHERE code = 'NO_GPU_TIMES'");
}

static void expect_nothing_because(const char *words) {
    expect_times("");
    assert_non_null(strstr(note(), words));
}

static void a_vulkan_frame_has_the_jobs_before_its_present_however_late_they_end(void **state) {
    FEED(FIRST, JOB(11, 13), QUEUE(14), VULKAN(20), QUEUE(21), RETURN(22, 20), VULKAN(30),
         DONE(14, 28, 33), DONE(21, 33, 37));
    expect_times("20:7 30:4");
}

static void a_gl_frame_also_has_the_jobs_from_inside_its_present(void **state) {
    FEED(JOB(1, 2), SWAP(10), RETURN(11, 10), JOB(12, 14), SWAP(20), JOB(21, 24), QUEUE(25),
         RETURN(26, 20), QUEUE(27), DONE(25, 25, 29), DONE(27, 29, 30), SWAP(30), RETURN(31, 30));
    expect_times("20:9 30:1");
}

static void a_gl_frame_without_a_return_takes_the_next_one_with_it(void **state) {
    FEED(JOB(1, 2), SWAP(10), JOB(11, 12), SWAP(20), JOB(21, 22), SWAP(30), JOB(31, 32),
         RETURN(33, 30));
    expect_nothing_because("end was not seen");
    FEED(SWAP(40), RETURN(41, 30), JOB(42, 45), RETURN(46, 40));
    expect_times("40:3");
}

static void parallel_rings_count_once_and_idle_time_not_at_all(void **state) {
    FEED(FIRST, QUEUE(11), QUEUE(12), QUEUE(13), QUEUE(14), QUEUE(15), VULKAN(20), DONE(12, 21, 22),
         DONE(13, 23, 24), DONE(11, 20, 26), DONE(14, 25, 28), DONE(15, 40, 41));
    expect_times("20:9");
}

static void a_job_that_never_ends_costs_only_its_own_frame(void **state) {
    FEED(FIRST, QUEUE(11), JOB(12, 13), VULKAN(20), JOB(21, 23), VULKAN(30));
    expect_times("30:2");
    for (int i = 4; i < 4 + GPU_FRAMES_MAX; i++)
        FEED(QUEUE(10 * i - 5), VULKAN(10 * i));
    FEED(DONE(11, 11, 900));
    expect_times("30:2");
}

static void a_job_that_ends_before_it_starts_is_not_believed(void **state) {
    FEED(FIRST, QUEUE(11), DONE(11, 14, 13), VULKAN(20), JOB(21, 23), VULKAN(30));
    expect_times("30:2");
}

static void a_frame_with_too_many_jobs_has_no_time(void **state) {
    FEED(FIRST);
    for (int i = 0; i <= GPU_JOBS_PER_FRAME_MAX; i++)
        FEED(JOB(11, 12));
    FEED(VULKAN(20), JOB(21, 23), VULKAN(30));
    expect_times("30:2");
}

static void frames_in_which_the_daemon_may_have_attached_have_no_time(void **state) {
    FEED(FIRST, JOB(11, 12), VULKAN(5000), JOB(5001, 5002), VULKAN(5010), JOB(5011, 5013),
         VULKAN(5020), VULKAN(5030), JOB(5031, 5032), VULKAN(5040), JOB(5041, 5044), VULKAN(5050));
    expect_times("5020:2 5050:3");
}

static void a_frame_that_has_lost_events_has_no_time(void **state) {
    FEED(FIRST, JOB(11, 12), EVENT(GPU_QUEUED, 15, .lost = 1), DONE(15, 15, 16), VULKAN(20),
         JOB(21, 22), VULKAN(30), JOB(31, 34), VULKAN(40));
    expect_times("40:3");
}

static void one_threads_windows_each_have_their_own_jobs(void **state) {
    FEED(FIRST, JOB(11, 12), VULKAN_TO(20, 2, 1), JOB(21, 23), VULKAN(30), QUEUE(31), VULKAN(40),
         VULKAN_TO(40, 2, 1), DONE(31, 41, 44));
    expect_times("20:1 30:2 40:3 40:3");
}

static void windows_of_several_threads_have_no_time_until_one_is_left(void **state) {
    FEED(FIRST, JOB(11, 12), VULKAN_TO(20, 2, 2), JOB(21, 23), VULKAN(30), JOB(31, 33), VULKAN(40),
         JOB(41, 42), VULKAN(1500));
    expect_nothing_because("several threads");
    FEED(JOB(1501, 1505), VULKAN_TO(2500, 1, 3));
    expect_times("2500:4");
}

static void another_drivers_job_is_explained_and_never_timed(void **state) {
    Event other = QUEUE(15);

    memcpy(&other.handle, "nouveau", sizeof(other.handle));
    FEED(FIRST, JOB(11, 12), other, VULKAN(20), VULKAN(30));
    expect_nothing_because("the nouveau driver");
    assert_true(timeline_claim_gpu(&timeline, GPU_SOURCE_LAYER));
}

static void a_job_on_a_shared_ring_is_explained_and_never_timed(void **state) {
    Event shared = QUEUE(15);

    memcpy(&shared.handle, "gfx_low", sizeof(shared.handle));
    FEED(FIRST, JOB(11, 12), shared, VULKAN(20), VULKAN(30));
    expect_nothing_because("share the graphics ring");
}

static void the_scheduler_is_silent_once_the_layer_has_the_column(void **state) {
    assert_true(timeline_claim_gpu(&timeline, GPU_SOURCE_LAYER));
    FEED(FIRST, JOB(11, 12), VULKAN(20));
    expect_times("");
    assert_string_equal(note(), "");
}

static void the_layer_cannot_have_the_column_after_the_scheduler(void **state) {
    FEED(FIRST, QUEUE(11), VULKAN(20));
    assert_false(timeline_claim_gpu(&timeline, GPU_SOURCE_LAYER));
}

#define CASE(test) cmocka_unit_test_setup_teardown(test, begin, end)

UNIT_MAIN(CASE(a_vulkan_frame_has_the_jobs_before_its_present_however_late_they_end),
          CASE(a_gl_frame_also_has_the_jobs_from_inside_its_present),
          CASE(a_gl_frame_without_a_return_takes_the_next_one_with_it),
          CASE(parallel_rings_count_once_and_idle_time_not_at_all),
          CASE(a_job_that_never_ends_costs_only_its_own_frame),
          CASE(a_job_that_ends_before_it_starts_is_not_believed),
          CASE(a_frame_with_too_many_jobs_has_no_time),
          CASE(frames_in_which_the_daemon_may_have_attached_have_no_time),
          CASE(a_frame_that_has_lost_events_has_no_time),
          CASE(one_threads_windows_each_have_their_own_jobs),
          CASE(windows_of_several_threads_have_no_time_until_one_is_left),
          CASE(another_drivers_job_is_explained_and_never_timed),
          CASE(a_job_on_a_shared_ring_is_explained_and_never_timed),
          CASE(the_scheduler_is_silent_once_the_layer_has_the_column),
          CASE(the_layer_cannot_have_the_column_after_the_scheduler))
