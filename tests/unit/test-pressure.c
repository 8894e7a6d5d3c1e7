/* SPDX-License-Identifier: MIT */
/* Swapping and throttling, from the files of machines that have them. */
#include "tests/unit/unit.h"

#include <sys/stat.h>

#include "agent/capture/capture.h"
#include "daemon/helpers/record/pressure.h"

#define THERMAL "sys/devices/system/cpu/cpu0/thermal_throttle/package_throttle_count"

static void put(const char *path, const char *text) {
    char directory[PATH_MAX];

    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        FORMAT(directory, "%.*s", (int)(slash - path), path);
        mkdir(directory, 0700);
    }
    write_file(path, text, strlen(text));
}

/* Measures three times. Before the second, @path changes to @text and @faults are added. */
static void expect(const char *path, const char *text, int faults, const char *seconds) {
    _cleanup_(capture_clear) Capture capture = {};
    CaptureInfo info = {};
    Pressure pressure;
    Writer writer;
    char found[32];

    capture_id_generate(info.id);
    assert_int_equal(writer_open(&writer, ".", &info), 0);
    pressure_init(&pressure, ".", 7);
    pressure_measure(&pressure, 1000, &writer, 1);
    put(path, text);
    pressure_measure(&pressure, 1000 + faults, &writer, 2);
    pressure_measure(&pressure, 1000 + faults, &writer, 3);
    assert_int_equal(writer_commit(&writer), 0);
    writer_close(&writer);

    assert_int_equal(capture_read(&capture, writer.file.path, &(Reason){}), 0);
    FORMAT(found, "%d %d %d", (int)capture.evidence.swapping_s, (int)capture.evidence.thermal_s,
           (int)capture.evidence.quota_s);
    assert_string_equal(found, seconds);
}

static void major_faults_are_swapping_only_with_memory_in_swap(void **state) {
    expect("proc/7/status", "Name:\tgame\nVmSwap:\t       0 kB\n", 500, "0 0 0");
    expect("proc/7/status", "Name:\tgame\nVmSwap:\t   81920 kB\n", 500, "1 0 0");
    expect("proc/7/status", "Name:\tgame\nVmSwap:\t   81920 kB\n", 3, "0 0 0");
}

static void only_new_thermal_events_count(void **state) {
    put(THERMAL, "41\n");
    expect(THERMAL, "41\n", 0, "0 0 0");
    expect(THERMAL, "45\n", 0, "0 1 0");
}

static void the_quota_of_a_parent_group_counts(void **state) {
    put("proc/7/cgroup", "0::/games.slice/game.scope\n");
    put("sys/fs/cgroup/games.slice/game.scope/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/games.slice/cpu.max", "50000 100000\n");
    put("sys/fs/cgroup/games.slice/cpu.stat", "nr_periods 9\nnr_throttled 2\n");
    expect("sys/fs/cgroup/games.slice/cpu.stat", "nr_periods 19\nnr_throttled 7\n", 0, "0 0 1");
}

UNIT_MAIN(TEST(major_faults_are_swapping_only_with_memory_in_swap),
          TEST(only_new_thermal_events_count), TEST(the_quota_of_a_parent_group_counts))
