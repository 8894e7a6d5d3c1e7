/* SPDX-License-Identifier: MIT */
/* Rows on their way into a capture and out again: by name, from helpers, late, and in parts. */
#include "tests/unit/unit.h"

#include <math.h>

#include "agent/capture/reader.h"
#include "daemon/common/capture/writer.h"
#include "daemon/common/clock.h"
#include "daemon/protocol/outbox.h"

#define ADD(...) writer_add(&writer, ROW(__VA_ARGS__))
#define AT(ms) (NS_PER_S + (ms)*NS_PER_MS)

static Writer writer;

/* The capture has one window, with a present every 10 ms for a second. */
static void begin(void) {
    CaptureInfo info = {.via = VIA_RUN, .start_ns = AT(0)};

    capture_id_generate(info.id);
    assert_int_equal(writer_open(&writer, ".", &info), 0);
    ADD(surfaces, .id = 1, .api = "glx");
    for (int ms = 0; ms <= 1000; ms += 10)
        ADD(frames, .surface = 1, .time_ns = AT(ms));
}

static Capture finish(const Part *part) {
    Capture capture;
    Reason why = {};

    writer_commit(&writer);
    assert_string_equal(writer.failure.message, "");
    writer_close(&writer);
    capture_read_part(&capture, writer.file.path, part, NULL, &why);
    assert_string_equal(why.message, "");
    return capture;
}

static void on_row(Reader *reader) {
    for (int i = 0; i < sqlite3_column_count(reader->row); i++)
        text_list_add(reader->data, 256, "%s",
                      (const char *)sqlite3_column_text(reader->row, i) ?: "NULL");
}

static void expect_rows(const Capture *capture, const char *sql, const char *expected) {
    char text[256] = "";

    assert_int_equal(capture_query_part(&capture->head, sql, on_row, text, &(Reason){}), 0);
    assert_string_equal(text, expected);
}

static void a_column_that_is_left_out_is_null_and_zero_can_be_a_value(void **state) {
    begin();
    ADD(queues, .id = 1);
    ADD(queues, .id = 2, .is_cpu = optional(0), .device = "");
    ADD(api_functions, .id = 1);
    ADD(api_functions, .id = 2, .successor = "");
    _cleanup_(capture_clear) Capture capture = finish(NULL);

    expect_rows(&capture, "SELECT * FROM queues", "1, 0, NULL, NULL, NULL, 2, 0, 0, NULL, NULL");
    expect_rows(&capture, "SELECT quote(name), quote(successor) FROM api_functions",
                "'', NULL, '', ''");
}

static void values_may_arrive_late_one_by_one_and_out_of_order(void **state) {
    begin();
    ADD(frame_values, .surface = 1, .time_ns = AT(30), .in_present_ns = optional(0));
    ADD(frame_values, .surface = 1, .time_ns = AT(20), .in_present_ns = optional(250000));
    writer_commit(&writer);
    ADD(frame_values, .surface = 1, .time_ns = AT(20), .gpu_ns = optional(7500000));
    ADD(frame_values, .surface = 1, .time_ns = AT(25), .gpu_ns = optional(1));
    ADD(frame_values, .surface = 9, .time_ns = AT(30), .gpu_ns = optional(1));
    _cleanup_(capture_clear) Capture capture = finish(NULL);
    const Series *series = capture.series;

    assert_true(series_figure(series, FRAME_FIGURE_IN_PRESENT, 2) == 0.25);
    assert_true(series_figure(series, FRAME_FIGURE_GPU_TIME, 2) == 7.5);
    assert_true(series_figure(series, FRAME_FIGURE_IN_PRESENT, 3) == 0);
    assert_true(isnan(series_figure(series, FRAME_FIGURE_GPU_TIME, 3)));
    assert_true(series_figure(series, FRAME_FIGURE_FRAME_TIME, 3) == 10);
    assert_true(isnan(series_figure(series, FRAME_FIGURE_FRAME_TIME, 0)));
}

static void a_capture_may_have_more_figures_than_this_version_or_fewer(void **state) {
    begin();
    writer_execute(&writer, "ALTER TABLE frame_values RENAME in_present_ns TO unheard_of_ns;"
                            "INSERT INTO frame_values (surface, time_ns, unheard_of_ns, gpu_ns) "
                            "VALUES (1, 1010000000, 1000000, 2000000)");
    _cleanup_(capture_clear) Capture capture = finish(NULL);

    assert_false(series_has_figure(capture.series, FRAME_FIGURE_IN_PRESENT));
    assert_true(series_figure(capture.series, FRAME_FIGURE_GPU_TIME, 1) == 2);
}

static void a_part_has_only_its_own_values_spans_and_series(void **state) {
    begin();
    ADD(series, .id = 1, .name = "temperature", .unit = "C");
    for (int ms = 100; ms < 1000; ms += 400) {
        ADD(frame_values, .surface = 1, .time_ns = AT(ms), .gpu_ns = optional(ms * NS_PER_US));
        ADD(series_values, .time_ns = AT(ms), .series = 1, .value = ms);
    }
    ADD(spans, .id = 1, .start_ns = AT(0), .name = "before");
    ADD(spans, .id = 1, .start_ns = AT(0), .end_ns = AT(100), .name = "before");
    ADD(spans, .id = 2, .start_ns = AT(200), .end_ns = AT(450), .name = "across");
    ADD(spans, .id = 3, .start_ns = AT(300), .name = "open");
    ADD(spans, .id = 4, .start_ns = AT(700), .name = "after");
    writer_set_number(&writer, "end_ns", AT(1000));
    _cleanup_(capture_clear) Capture capture = finish(&(Part){0.395, 0.605});

    assert_int_equal(capture.series->count, 21);
    assert_true(series_figure(capture.series, FRAME_FIGURE_GPU_TIME, 10) == 0.5);
    expect_rows(&capture, "SELECT gpu_ns FROM frame_values", "500000");
    expect_rows(&capture, "SELECT value FROM series_values", "500.0");
    expect_rows(&capture, "SELECT name FROM spans", "across, open");
}

static void stacks_that_differ_only_in_addresses_are_read_as_one(void **state) {
    static const struct { int caller, line; } rows[] = {{0, 1}, {0, 1}, {1, 5}, {2, 5}, {2, 6}};

    begin();
    ADD(functions, .id = 1, .name = "main", .role = "own");
    for (int i = 0; i < (int)COUNT_OF(rows); i++) {
        ADD(stacks, .id = i + 1, .caller = rows[i].caller, .function = 1, .line = rows[i].line,
            .file = "a.c", .address = optional(i));
        ADD(samples, .time_ns = AT(i), .stack = i + 1);
    }
    _cleanup_(capture_clear) Capture capture = finish(NULL);
    const Sample *samples = capture.evidence.samples;

    assert_int_equal(capture.evidence.stack_count, 1 + 3);
    assert_int_equal(samples[0].stack, samples[1].stack);
    assert_int_equal(samples[2].stack, samples[3].stack);
    assert_int_equal(capture.evidence.stacks[samples[4].stack].line, 6);
    assert_int_equal(capture.evidence.stacks[samples[4].stack].caller, samples[0].stack);
}

static void the_upgrade_gives_format_1_every_table_and_column(void **state) {
    begin();
    writer_execute(&writer, "PRAGMA user_version = 1; DROP TABLE frame_values; DROP TABLE spans;"
                            "DROP TABLE series; DROP TABLE series_values; DROP TABLE summary;"
                            "ALTER TABLE stacks DROP module; ALTER TABLE stacks DROP address;"
                            "DROP TABLE modules");
    writer_set_number(&writer, "end_ns", AT(1000));
    _cleanup_(capture_clear) Capture capture = finish(&(Part){0.395, 0.605});

    FOREACH_ARRAY (table, table_infos, TABLE_COUNT)
        FOREACH_COLUMN (column, table) {
            char sql[128];

            FORMAT(sql, "SELECT %s.%s FROM %s LIMIT 0", table->name, column->name, table->name);
            if (!table->statement)
                expect_rows(&capture, sql, "");
        }
    expect_rows(&capture, "SELECT count(*) FROM frames", "21");
}

static bool may_send(Sender sender, const Row *row) {
    Outbox outbox = {-1};

    outbox_add(&outbox, row);
    return row_decode(&(Row){}, sender, outbox.packet, outbox.packet + outbox.used);
}

static void a_helper_may_send_only_the_rows_that_are_its_own(void **state) {
    assert_true(may_send(SENDER_GPU, ROW(gpu_readings)));
    assert_true(may_send(SENDER_UNWINDER, ROW(samples)));
    assert_false(may_send(SENDER_GPU, ROW(samples)));
    assert_false(may_send(SENDER_UNWINDER, ROW(gpu_readings)));
    assert_false(may_send(SENDER_UNWINDER | SENDER_GPU, ROW(frames)));
    assert_false(may_send(SENDER_UNWINDER | SENDER_GPU, ROW(info)));
}

static void no_row_of_a_helper_has_a_pointer_or_can_fail_the_writer(void **state) {
    begin();
    uint64_t rows_before = writer.rows;
    for (Table table = 0; table < TABLE_COUNT; table++) {
        if (!table_infos[table].senders)
            continue;
        FOREACH_COLUMN (column, &table_infos[table])
            assert_int_not_equal(column->type, TYPE_ANY);

        Outbox outbox = {-1};
        Row row;

        outbox_add(&outbox, &(Row){table});
        for (size_t size = 0; size < outbox.used; size++)
            assert_null(
                row_decode(&row, table_infos[table].senders, outbox.packet, outbox.packet + size));
        assert_non_null(row_decode(&row, table_infos[table].senders, outbox.packet,
                                   outbox.packet + outbox.used));
        writer_add(&writer, &row);
        writer_add(&writer, &row);
    }
    assert_true(writer.rows > rows_before);
    assert_int_equal(writer_commit(&writer), 0);
    writer_close(&writer);
}

UNIT_MAIN(TEST(a_column_that_is_left_out_is_null_and_zero_can_be_a_value),
          TEST(values_may_arrive_late_one_by_one_and_out_of_order),
          TEST(a_capture_may_have_more_figures_than_this_version_or_fewer),
          TEST(a_part_has_only_its_own_values_spans_and_series),
          TEST(stacks_that_differ_only_in_addresses_are_read_as_one),
          TEST(the_upgrade_gives_format_1_every_table_and_column),
          TEST(a_helper_may_send_only_the_rows_that_are_its_own),
          TEST(no_row_of_a_helper_has_a_pointer_or_can_fail_the_writer))
