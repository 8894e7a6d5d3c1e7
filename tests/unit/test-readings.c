/* SPDX-License-Identifier: MIT */
/* Once-a-second values on their way into a capture and out again. */
#include "tests/unit/unit.h"

#include <math.h>

#include "agent/capture/reader.h"
#include "daemon/common/clock.h"
#include "daemon/helpers/record/fold/compactor.h"

#define AT(second) ((1 + (second)) * NS_PER_S)
#define ADD(kind, second, ...) writer_add(&writer, READING(kind, AT(second), __VA_ARGS__))

static Writer writer;

static void begin(void) {
    CaptureInfo info = {.via = VIA_RUN, .start_ns = AT(0)};

    capture_id_generate(info.id);
    assert_int_equal(writer_open(&writer, ".", &info), 0);
}

static Capture finish(const Part *part) {
    Capture capture;
    Reason why = {};

    writer_set_number(&writer, "end_ns", AT(100000));
    assert_int_equal(writer_commit(&writer), 0);
    writer_close(&writer);
    capture_read_part(&capture, writer.file.path, part, NULL, &why);
    assert_string_equal(why.message, "");
    return capture;
}

static void expect(const Capture *capture, const char *expected) {
    char text[512] = "";

    FOREACH_ARRAY (series, capture->readings.list, capture->readings.count)
        text_list_add(text, sizeof(text), "%s [%d %s] %d s %g %g %g",
                      reading_info(series->kind)->name, (int)series->tid, series->subject,
                      (int)series->seconds, series->least, reading_average(series), series->most);
    assert_string_equal(text, expected);
}

static void values_find_their_series_by_name_and_subject(void **state) {
    begin();
    ADD(CPU_TEMPERATURE, 2, NULL, -5);
    ADD(THREAD_RUNNING, 1, "7 12 monkeys", 10);
    ADD(THREAD_RUNNING, 1, "8 render", 90);
    ADD(CPU_TEMPERATURE, 1, "", 45);
    ADD(CPU_TEMPERATURE, 3, NULL, INFINITY);
    ADD(CPU_POWER, 3, NULL, NAN);
    writer_add(&writer, ROW(readings, .time_ns = AT(1), .name = "from_a_later_version"));
    _cleanup_(capture_clear) Capture capture = finish(NULL);

    expect(&capture, "thread_running [8 render] 1 s 90 90 90, "
                     "thread_running [7 12 monkeys] 1 s 10 10 10, "
                     "cpu_temperature [0 ] 2 s -5 20 45");
    assert_true(readings_find(&capture.readings, READING_CPU_TEMPERATURE)->points[0].value == 45);
}

static void a_part_to_be_shared_has_its_own_seconds_and_names_no_rival(void **state) {
    begin();
    ADD(RIVAL_CPU, 1, "early", 100);
    for (int second = 1; second <= 10; second++)
        ADD(RIVAL_CPU, second, "secret", second);
    _cleanup_(capture_clear) Capture capture =
        finish(&(Part){.from_s = 2.5, .to_s = 5.5, .without_names = true});

    expect(&capture, "rival_cpu [0 another program] 3 s 3 4 5");
}

static void folded_values_still_count(void **state) {
    Compactor compactor = {&writer, AT(0), .bytes_max = 1};

    begin();
    for (int second = 1; second <= 9999; second++)
        ADD(CPU_CLOCK, second, NULL, second);
    compactor_make_room(&compactor);
    _cleanup_(capture_clear) Capture capture = finish(NULL);

    expect(&capture, "cpu_clock [0 ] 9999 s 1 5000 9999");
    assert_in_range(capture.readings.list->count, 1, 4000);
}

UNIT_MAIN(TEST(values_find_their_series_by_name_and_subject),
          TEST(a_part_to_be_shared_has_its_own_seconds_and_names_no_rival),
          TEST(folded_values_still_count))
