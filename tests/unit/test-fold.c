/* SPDX-License-Identifier: MIT */
/* The same job of ten minutes goes into a capture that folds and one that does not. What a report
 * says of the whole run has to be the same for both. */
#include "tests/unit/unit.h"

#include <sys/stat.h>

#include "agent/capture/reader.h"
#include "agent/export/formats.h"
#include "agent/report/json.h"
#include "daemon/common/clock.h"
#include "daemon/helpers/record/fold/compactor.h"

#define START_NS (INT64_C(200) * 86400 * NS_PER_S + 1) /* more than a double holds exactly */
#define TICK_NS (20 * NS_PER_MS)
#define TICKS_PER_S 50
#define TICKS (600 * TICKS_PER_S)
#define SMALL (1200 << 10)

#define INPUT_STACK 1
#define DRIVER_STACK 2

#define ADD(...) writer_add(writer, ROW(__VA_ARGS__))

static void add_subjects(Writer *writer) {
    ADD(surfaces, .id = 1, .api = "glx");
    ADD(surfaces, .id = 2, .api = "egl");
    ADD(surfaces, .id = 3, .api = "vulkan");
    ADD(surfaces, .id = 4, .api = "itt", .domain = "physics");
    ADD(functions, .id = 1, .name = "XNextEvent", .module = "libX11.so.6", .role = "display");
    ADD(functions, .id = 2, .name = "swap", .module = "libGLX_mesa.so.0", .role = "driver");
    ADD(stacks, .id = INPUT_STACK, .function = 1);
    ADD(stacks, .id = DRIVER_STACK, .function = 2);
    ADD(series, .id = 1, .name = "clock", .unit = "MHz");
    ADD(names, .id = 1, .name = "load");
    ADD(names, .id = 2, .name = "game");
    ADD(api_functions, .id = 1, .calls = TICKS / 2, .returns = TICKS / 2, .errors = 9,
        .total_ns = 1, .name = "launch", .api = "opencl", .kind = "launch");
    ADD(contexts, .id = 1, .buffers = 1, .buffer_bytes = 1, .api = "opencl");
    ADD(queues, .id = 1, .context = 1, .is_cpu = optional(1), .compute_units = 1);
    for (int kernel = 1; kernel <= 3; kernel++)
        ADD(kernels, .id = kernel, .launches = 1, .name = "kernel", .api = "opencl");
    ADD(transfers, .direction = "to-device", .calls = 1, .bytes = 1, .unsized = 0);
}

static void add_wait(Writer *writer, int from_tick, int to_tick, int stack) {
    int64_t start_ns = START_NS + from_tick * TICK_NS, end_ns = START_NS + to_tick * TICK_NS;

    ADD(waits, .tid = 1, .start_ns = start_ns, .woken_ns = end_ns, .end_ns = end_ns, .stack = stack,
        .kind = "poll");
    ADD(stalls, .start_ns = start_ns, .end_ns = end_ns, .tid = 1);
}

/* The first window starts up, freezes, has a long frame, waits for input, and is hidden for 14
 * seconds. */
static bool first_window_presents(int tick) {
    return !(tick > 0 && tick < 100) && !(tick >= 5000 && tick <= 5100) &&
           !(tick >= 7000 && tick <= 7020) && !(tick > 7500 && tick < 7700) &&
           !(tick > 8050 && tick < 8750 && tick % TICKS_PER_S);
}

/* Window 1 has gaps too. Window 2 is closed early, and window 3 presents so seldom that a gap is
 * folded before the frame that it lies in. Evidence comes a second after its frame, and GPU time
 * five frames after. */
static void add_frames(Writer *writer, int tick, int64_t now_ns) {
    if (tick == 7650)
        add_wait(writer, 7502, 7600, INPUT_STACK);
    if (tick == 8150)
        add_wait(writer, 8052, 8100, DRIVER_STACK);
    if (tick == 3100 || tick == 9000 || tick == 14000)
        ADD(gaps, .start_ns = now_ns - 2 * TICK_NS, .end_ns = now_ns - TICK_NS / 2,
            .kind = GAP_LOST, .lost = 7);
    if (first_window_presents(tick))
        ADD(frames, .surface = 1, .time_ns = now_ns + tick % 7 * NS_PER_MS, .tid = optional(1));
    if (tick >= 5 && tick % 2 && first_window_presents(tick - 5))
        ADD(frame_values, .surface = 1,
            .time_ns = now_ns - 5 * TICK_NS + (tick - 5) % 7 * NS_PER_MS,
            .gpu_ns = optional((TICKS - tick) * 100));
    if (tick < 400)
        ADD(frames, .surface = 2, .time_ns = now_ns, .tid = optional(1));
    if (tick < 400 || tick % 3 == 0)
        ADD(surface_states, .surface = tick < 400 ? 2 : 1, .time_ns = now_ns, .width = 100 + tick,
            .height = 100);
    if (tick == 10 || tick == 11 || tick == 13000 || tick >= TICKS - 2)
        ADD(frames, .surface = 3, .time_ns = now_ns, .tid = optional(1));
    if (tick % 4 == 0)
        ADD(frames, .surface = 4, .time_ns = now_ns, .tid = optional(1),
            .start_ns = now_ns - (1 + tick % 13) * NS_PER_MS);
}

/* Kernel 1 has the device's times. Kernel 2 has upper bounds that overlap, and 3 ends early. */
static void add_call(Writer *writer, int tick, int64_t now_ns) {
    int64_t id = 1 + tick / 2, kernel = id % 3, length_ns = (TICKS - tick) * NS_PER_US;
    bool failed = id < 10;

    ADD(calls, .id = id, .function = 1, .tid = 1, .start_ns = now_ns, .end_ns = now_ns + length_ns,
        .queue = 1, .blocking = 0, .failed = failed, .result = failed ? "CL_INVALID_VALUE" : "",
        .arguments = "()");
    if (failed)
        return;
    ADD(commands, .call = id, .kernel = id < 50 ? 3 : kernel, .count = kernel ? 2 : 1,
        .bytes = optional(4096), .direction = kernel || id < 50 ? "" : "to-device");
    if (id % 100 && kernel == 2)
        ADD(upper_bounds, .call = id, .start_ns = now_ns, .end_ns = now_ns + length_ns * 20);
    else if (id % 100)
        ADD(timings, .call = id, .start_ns = now_ns, .end_ns = now_ns + length_ns,
            .timing = "device");
}

static void add_tick(Writer *writer, int tick) {
    int64_t now_ns = START_NS + tick * TICK_NS;

    add_frames(writer, tick, now_ns);
    if (tick % 2 == 0)
        add_call(writer, tick, now_ns);
    if (tick % 5 == 0) {
        ADD(tasks, .start_ns = now_ns, .end_ns = now_ns + TICKS - tick, .tid = 1,
            .depth = optional(0), .domain = tick < 500 ? 0 : 2, .name = 1);
        ADD(gauges, .time_ns = now_ns, .domain = tick < 4000 ? 0 : 2, .name = 1,
            .value = tick < 100 ? tick - 100.5 : tick - 99.5);
    }
    if (tick % TICKS_PER_S == 0) {
        ADD(usage, .time_ns = now_ns, .cpu_ns = (int64_t)tick * tick * 500,
            .rss_bytes = (int64_t)(TICKS - tick) << 20);
        ADD(gpu_readings, .time_ns = now_ns, .value = 1000 - tick / TICKS_PER_S, .gpu = "card",
            .figure = gpu_figure_names[FIGURE_LOAD]);
        ADD(series_values, .time_ns = now_ns, .series = 1, .value = tick);
        ADD(pressure, .time_ns = now_ns, .kind = PRESSURE_QUOTA);
    }
}

static Capture record(uint64_t bytes_max) {
    CaptureInfo info = {.via = VIA_RUN, .start_ns = START_NS};
    Writer writer;
    _cleanup_(judge_clear) Judge judge = {};
    Compactor compactor = {&writer, START_NS, bytes_max, &judge};
    Capture capture;
    Reason why;

    capture_id_generate(info.id);
    assert_int_equal(writer_open(&writer, ".", &info), 0);
    writer.observer = judge_take_row;
    writer.observer_data = &judge;
    add_subjects(&writer);
    for (int tick = 0; tick < TICKS; tick++) {
        add_tick(&writer, tick);
        if (tick % TICKS_PER_S == 0)
            judge_catch_up(&judge, START_NS + tick * TICK_NS);
        compactor_make_room(&compactor);
    }
    writer_commit(&writer);
    assert_string_equal(writer.failure.message, "");
    writer_close(&writer);
    assert_int_equal(capture_read(&capture, writer.file.path, &why), 0);
    return capture;
}

static cJSON *report_of(const Capture *capture) {
    _cleanup_(summary_clear) Summary summary = {};

    assert_int_equal(summary_compute(&summary, capture), 0);
    return json_of_summary(&summary);
}

/* @path has dots between its keys, and goes through every element of an array. */
static void expect_same(const cJSON *whole, const cJSON *folded, const char *path) {
    char key[32];

    assert_true(whole && folded);
    if (!path[0]) {
        _cleanup_(freep) char *a = cJSON_PrintUnformatted(whole),
                              *b = cJSON_PrintUnformatted(folded);

        assert_string_equal(a, b);
    } else if (cJSON_IsArray(whole)) {
        assert_true(cJSON_GetArraySize(whole) > 0);
        for (int i = 0; i < MAX(cJSON_GetArraySize(whole), cJSON_GetArraySize(folded)); i++)
            expect_same(cJSON_GetArrayItem(whole, i), cJSON_GetArrayItem(folded, i), path);
    } else {
        FORMAT(key, "%.*s", (int)strcspn(path, "."), path);
        path += strlen(key);
        expect_same(cJSON_GetObjectItem(whole, key), cJSON_GetObjectItem(folded, key),
                    path + (path[0] == '.'));
    }
}

static void the_figures_of_the_whole_run_are_the_same_after_folding(void **state) {
    char paths[] = "frames duration_s lost_events cpu_percent peak_memory_mb surfaces.id "
                   "surfaces.frames surfaces.avg_fps surfaces.width surfaces.frame_ms.avg "
                   "surfaces.frame_ms.max frame_domains.frames kernels.id kernels.timing "
                   "kernels.timed_calls kernels.total_ms kernels.max_ms transfers api_calls "
                   "contexts tasks marked_counters gpus warnings advice";
    _cleanup_(capture_clear) Capture whole = record(UINT64_MAX), folded = record(SMALL);
    _cleanup_(cJSON_Deletep) cJSON *a = report_of(&whole), *b = report_of(&folded);
    struct stat st;

    assert_int_equal(whole.head.detail_ns, 0);
    assert_in_range(folded.head.detail_ns, START_NS + 300 * NS_PER_S, START_NS + 560 * NS_PER_S);
    assert_int_equal(stat(folded.head.path, &st), 0);
    assert_in_range(st.st_size, SMALL, SMALL + SMALL / 20);
    for (char *rest = paths, *path; (path = strsep(&rest, " "));) {
        print_message("%s\n", path);
        expect_same(a, b, path);
    }

    const cJSON *first = cJSON_GetArrayItem(cJSON_GetObjectItem(a, "surfaces"), 0);
    const cJSON *second = cJSON_GetArrayItem(cJSON_GetObjectItem(b, "surfaces"), 0);
    expect_same(first, second, "gpu_ms.avg");
    expect_same(first, second, "gpu_ms.max");
    expect_same(first, second, "without_freezes.freezes");
    expect_same(first, second, "without_freezes.seconds");
    expect_same(first, second, "without_freezes.avg_fps");
    assert_int_equal(cJSON_GetArraySize(cJSON_GetObjectItem(a, "pauses")), 3);
    assert_int_equal(folded.series->folded_pauses.count, 3);

    /* The detail is the end of the run, with the numbers and the times that it has there. */
    for (size_t i = 0; i < whole.series_count; i++) {
        const Series *series = &folded.series[i];

        assert_int_equal(series->skipped + series->count, whole.series[i].count);
        FOREACH_ARRAY (present, series->presents, series->count) {
            size_t number = series->skipped + (present - series->presents);

            assert_int_equal(present->time_ns, whole.series[i].presents[number].time_ns);
            assert_int_equal(present->start_ns, whole.series[i].presents[number].start_ns);
        }
    }
}

static void each_minute_has_its_own_totals(void **state) {
    static const char *const rows[] = {
        "\n0,frames,2,egl,,400,399,7980.000000,20.000000,,,,,,,,\n",
        "\n1,freezes,1,glx,,1,1,2044.000000,2044.000000,,,,,,,,\n",
        "\n0,startup,1,glx,,1,1,2002.000000,",
        "\n2,idle,1,glx,,2,15,",
        "\n3,figure,1,glx,gpu_ms,1499,1499,", /* One of 1500 lies across a gap. */
        "\n1,series,,clock,,60,,,,,,,,,3000,4475,5950\n",
        "\n1,gaps,,,,1,,,,,,7,,,,,\n",
        "\n3,frames,1,glx,,3000,",
        "\n0,errors,,launch,CL_INVALID_VALUE,9,",
        "\n2,transfers,,,to-device,500,495,",
        "\n0,counter,,load,,600,,,,,,,,,-100.5,",
        "\n2,tasks,,load,game,600,600,",
        "\n0,usage,,,,60,,,,,,,7.5,30000,,,\n",
        "\n1,gpu,,card,load_permille,60,,,,,,,,,881,910.5,940\n",
    };
    _cleanup_(capture_clear) Capture capture = record(SMALL);
    _cleanup_(freep) char *text = NULL;
    FILE *out = open_memstream(&text, &(size_t){0});
    Reason why;

    assert_int_equal(export_format_find("minutes")->write(&capture, false, out, &why), 0);
    fclose(out);
    FOREACH_ARRAY (row, rows, COUNT_OF(rows))
        if (!strstr(text, *row))
            fail_msg("%s is not in %.900s", *row, text);
}

static void on_count(Reader *reader) {
    *(int64_t *)reader->data = reader_number(reader, 0);
}

static void a_limit_that_leaves_no_room_still_leaves_some_detail(void **state) {
    _cleanup_(capture_clear) Capture capture = record(1);
    int64_t values = 0;

    assert_int_equal(capture.head.frames, 30000 - 99 - 101 - 21 - 199 - 686 + 400 + 5 + 7500);
    assert_in_range(capture.series->count, 1000, 5000);
    assert_int_equal(capture_query(capture.head.path, "SELECT count(*) FROM frame_values", on_count,
                                   &values, &(Reason){}),
                     0);
    assert_in_range(values, capture.series->count / 2 - 5, capture.series->count / 2 + 5);
}

UNIT_MAIN(TEST(the_figures_of_the_whole_run_are_the_same_after_folding),
          TEST(each_minute_has_its_own_totals),
          TEST(a_limit_that_leaves_no_room_still_leaves_some_detail))
