/* SPDX-License-Identifier: MIT */
/* GPU readings, from the files of machines that have a GPU. */
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "daemon/common/clock.h"
#include "daemon/helpers/gpu/meter.h"

#define DEVICE "sys/devices/0000:03:00.0/"
#define HWMON DEVICE "hwmon/hwmon4/"
#define RENDER "/dev/dri/renderD128"

typedef struct Bench {
    Meter meter;
    int64_t now_ns;
    char rows[1024];
} Bench;

static void make_parents(const char *path) {
    char directory[PATH_MAX];

    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        FORMAT(directory, "%.*s", (int)(slash - path), path);
        mkdir(directory, 0700);
    }
}

static void put(const char *path, const char *text) {
    make_parents(path);
    write_file(path, text, strlen(text));
}

static void put_link(const char *path, const char *target) {
    make_parents(path);
    unlink(path);
    assert_int_equal(symlink(target, path), 0);
}

static void open_as(int fd, const char *target) {
    char path[64];

    FORMAT(path, "proc/7/fd/%d", fd);
    put_link(path, target);
}

static void client(int fd, const char *driver, int id, const char *keys) {
    char path[64], text[1024];

    open_as(fd, RENDER);
    FORMAT(path, "proc/7/fdinfo/%d", fd);
    FORMAT(text, "pos:\t0\nflags:\t02100002\ndrm-driver:\t%s\ndrm-client-id:\t%d\n%s", driver, id,
           keys);
    put(path, text);
}

static void bench_finish(Bench *bench) {
    meter_finish(&bench->meter);
    assert_int_equal(chdir(".."), 0);
}

static void bench_init(Bench *bench, const char *driver) {
    char directory[] = "machine-XXXXXX", uevent[64];

    assert_non_null(mkdtemp(directory));
    assert_int_equal(chdir(directory), 0);
    FORMAT(uevent, "DRIVER=%s\nPCI_SLOT_NAME=0000:03:00.0\n", driver);
    put(DEVICE "uevent", uevent);
    put_link("sys/class/drm/renderD128/device", "../../../../" DEVICE);
    put_link("sys/class/drm/card0/device", "../../../../" DEVICE);
    put("proc/7/stat", "7 (game) S");

    _cleanup_(closep) int stat = open("proc/7/stat", O_RDONLY | O_CLOEXEC);
    bench->now_ns = 0;
    assert_int_equal(meter_init(&bench->meter, ".", stat, true), 0);
}

#define BENCH(driver)                    \
    _cleanup_(bench_finish) Bench bench; \
    bench_init(&bench, driver)

/* The rows of the next second, as "figure=value", or a note's code. */
static const char *measure(Bench *bench) {
    Outbox outbox = {-1};

    meter_measure(&bench->meter, bench->now_ns += NS_PER_S, &outbox);
    bench->rows[0] = '\0';
    for (const char *at = outbox.packet, *end = at + outbox.used; at < end;) {
        Row row;

        assert_non_null(at = row_decode(&row, SENDER_GPU, at, end));
        if (row.table == TABLE_notes)
            text_list_add(bench->rows, sizeof(bench->rows), "%s", row.notes.code);
        else
            text_list_add(bench->rows, sizeof(bench->rows), "%s=%" PRId64, row.gpu_readings.figure,
                          row.gpu_readings.value);
    }
    return bench->rows;
}

#define EXPECT(rows) assert_string_equal(measure(&bench), rows)

static void load_is_that_of_the_busiest_engine_by_its_capacity(void **state) {
    BENCH("i915");
    client(5, "i915", 1,
           "drm-engine-render:\t9000000000 ns\ndrm-engine-video:\t0 ns\n"
           "drm-engine-capacity-video:\t2\n");
    EXPECT("");
    client(5, "i915", 1,
           "drm-engine-render:\t9300000000 ns\ndrm-engine-video:\t800000000 ns\n"
           "drm-engine-capacity-video:\t2\n");
    EXPECT("load_permille=400");
    EXPECT("load_permille=0");
}

static void cycles_count_against_total_cycles(void **state) {
    BENCH("xe");
    client(5, "xe", 1, "drm-cycles-ccs:\t100\ndrm-total-cycles-ccs:\t5000\n");
    EXPECT("");
    client(5, "xe", 1,
           "drm-cycles-ccs:\t2100\ndrm-total-cycles-ccs:\t7000\ndrm-engine-capacity-ccs:\t4\n");
    EXPECT("load_permille=250");
    client(5, "xe", 1, "drm-cycles-ccs:\t2200\ndrm-total-cycles-ccs:\t10\n");
    EXPECT("");
}

static void a_client_counts_once_and_clients_add_up(void **state) {
    BENCH("i915");
    for (int fd = 5; fd < 8; fd++)
        client(fd, "i915", fd / 7, "drm-engine-render:\t0 ns\ndrm-resident-local0:\t100\n");
    open_as(7, "/dev/dri/card0");
    EXPECT("video_memory_bytes=200");
    for (int fd = 5; fd < 8; fd++)
        client(fd, "i915", fd / 7, "drm-engine-render:\t200000000 ns\n");
    open_as(7, "/dev/dri/card0");
    EXPECT("load_permille=400");
}

static void clients_that_come_and_go_give_no_false_load(void **state) {
    BENCH("i915");
    client(5, "i915", 1, "drm-engine-render:\t0 ns\n");
    client(6, "i915", 2, "drm-engine-render:\t70000000000 ns\n");
    EXPECT("");
    client(5, "i915", 1, "drm-engine-render:\t100000000 ns\n");
    open_as(6, "/home/save.dat");
    EXPECT("load_permille=100");
    client(5, "i915", 1, "drm-engine-render:\t200000000 ns\n");
    client(6, "i915", 2, "drm-engine-render:\t90000000000 ns\n");
    EXPECT("load_permille=100");
}

static void a_counter_that_falls_back_must_catch_up(void **state) {
    BENCH("i915");
    client(5, "i915", 1, "drm-engine-render:\t900000000 ns\n");
    EXPECT("");
    client(5, "i915", 1, "drm-engine-render:\t100000000 ns\n");
    EXPECT("load_permille=0");
    client(5, "i915", 1, "drm-engine-render:\t1000000000 ns\n");
    EXPECT("load_permille=100");
    client(5, "i915", 1, "drm-engine-render:\t4000000000 ns\n");
    EXPECT("load_permille=1000");
}

static void amdgpu_lists_an_engine_once_it_is_used(void **state) {
    BENCH("amdgpu");
    client(5, "amdgpu", 1, "drm-memory-vram:\t2 KiB\ndrm-memory-gtt: \t1 KiB\n");
    EXPECT("video_memory_bytes=2048, system_memory_bytes=1024");
    EXPECT("load_permille=0, video_memory_bytes=2048, system_memory_bytes=1024");
    client(5, "amdgpu", 1, "drm-engine-gfx:\t600000000 ns\ndrm-engine-dma:\t50000000000 ns\n");
    EXPECT("load_permille=600");
}

static void memory_under_old_and_new_keys_counts_once(void **state) {
    BENCH("amdgpu");
    client(5, "amdgpu", 1,
           "drm-total-vram:\t9 MiB\ndrm-resident-vram:\t2 MiB\ndrm-resident-gtt:\t3 KiB\n"
           "drm-resident-cpu:\t5\ndrm-resident-doorbell:\t8 KiB\ndrm-memory-vram:\t2048 KiB\n");
    EXPECT("video_memory_bytes=2097152, system_memory_bytes=3077");
}

static void odd_lines_are_left_out(void **state) {
    BENCH("xe");
    client(5, "xe", 1,
           "drm-resident-vram0:\t9000000000000000 MiB\ndrm-resident-vram1:\t-4\n"
           "drm-resident-vram2:\t4 furlongs\ndrm-resident-vram3\ndrm-resident-gtt:\t7\n"
           "drm-engine-rcs:\t5 ms\ndrm-cycles-bcs:\t5\n");
    EXPECT("system_memory_bytes=7");
    EXPECT("system_memory_bytes=7");
}

static void intel_gives_power_as_energy(void **state) {
    BENCH("xe");
    put(DEVICE "tile0/gt0/freq0/act_freq", "0\n");
    put(HWMON "energy2_input", "5000000\n");
    put(HWMON "temp2_input", "48000\n");
    client(5, "xe", 1, "drm-cycles-rcs:\t0\ndrm-total-cycles-rcs:\t0\n");
    EXPECT("temperature_mc=48000");
    put(DEVICE "tile0/gt0/freq0/act_freq", "2400\n");
    put(HWMON "energy2_input", "47000000\n");
    client(5, "xe", 1, "drm-cycles-rcs:\t1\ndrm-total-cycles-rcs:\t2\n");
    EXPECT("load_permille=500, clock_mhz=2400, power_mw=42000, temperature_mc=48000");
}

static void the_sensors_of_an_idle_gpu_are_seldom_read(void **state) {
    BENCH("i915");
    put(DEVICE "drm/card0/gt_act_freq_mhz", "300\n");
    client(5, "i915", 1, "drm-engine-render:\t0 ns\n");
    EXPECT("clock_mhz=300");
    for (int second = 1; second < 15; second++)
        EXPECT("load_permille=0");
    EXPECT("load_permille=0, clock_mhz=300");
}

/* Gives how often the rows of the next second hold @row. */
static int count_rows(Bench *bench, const char *row) {
    int count = 0;

    for (const char *at = measure(bench); (at = strstr(at, row)); at++)
        count++;
    return count;
}

static void auto_detect_lets_an_idle_gpu_fall_asleep_and_keeps_the_average(void **state) {
    BENCH("xe");
    bench.meter.profile = false;
    client(5, "xe", 1, "drm-engine-rcs:\t0 ns\n");
    EXPECT("");
    for (int second = 1; second < 15; second++)
        EXPECT("load_permille=0");

    client(5, "xe", 1, "drm-engine-rcs:\t3000000000 ns\n");
    for (int second = 1; second < 15; second++)
        EXPECT("");
    assert_int_equal(count_rows(&bench, "load_permille=200"), 15);
    EXPECT("load_permille=0");
}

/* A long file stands for a driver that walks many buffers. */
static void auto_detect_seldom_asks_a_driver_that_is_slow_to_answer(void **state) {
    BENCH("amdgpu");
    client(5, "amdgpu", 1, "drm-memory-vram:\t1\n");

    FILE *file = fopen("proc/7/fdinfo/5", "ae");
    for (int line = 0; line < 200000; line++)
        fputs("drm-unknown:\t1\n", file);
    assert_int_equal(fclose(file), 0);

    EXPECT("video_memory_bytes=1");
    for (int second = 0; second < 5; second++)
        EXPECT("load_permille=0, video_memory_bytes=1");

    bench.meter.profile = false;
    EXPECT("load_permille=0, video_memory_bytes=1");
    EXPECT("load_permille=0, video_memory_bytes=1");
    EXPECT("load_permille=0, video_memory_bytes=1, GPU_PARTLY_READ");
    for (int second = 1; second < 30; second++)
        EXPECT("");
    assert_int_equal(count_rows(&bench, "load_permille=0"), 30);
    EXPECT("");

    client(5, "amdgpu", 1, "drm-memory-vram:\t2\n");
    for (int second = 2; second < 30; second++)
        EXPECT("");
    assert_int_equal(count_rows(&bench, "video_memory_bytes=2"), 1);
    EXPECT("load_permille=0, video_memory_bytes=2");
}

static void a_sleeping_gpu_is_not_read(void **state) {
    BENCH("i915");
    put(HWMON "temp1_input", "40000\n");
    put(DEVICE "power/runtime_status", "suspended\n");
    client(5, "i915", 1, "drm-engine-render:\t0 ns\ndrm-resident-local0:\t1\n");
    for (int second = 0; second < 5; second++)
        EXPECT("");
    put(DEVICE "power/runtime_status", "active\n");
    EXPECT("video_memory_bytes=1, temperature_mc=40000");
    EXPECT("load_permille=0, video_memory_bytes=1");
    put(DEVICE "power/runtime_status", "suspended\n");
    EXPECT("load_permille=0");
}

static void a_sleeping_nvidia_gpu_is_not_asked_for_its_number(void **state) {
    Device device;

    BENCH("nvidia");
    put_link("sys/bus/pci/devices/0000:03:00.0", "../../../../" DEVICE);
    put("proc/driver/nvidia/gpus/0000:03:00.0/information", "Device Minor: \t 2\n");
    assert_int_equal(device_find(&device, ".", (Node){NODE_NVIDIA, 2}), 0);
    assert_int_equal(device_find(&device, ".", (Node){NODE_NVIDIA, 0}), -ENODEV);
    put(DEVICE "power/runtime_status", "suspended\n");
    assert_int_equal(device_find(&device, ".", (Node){NODE_NVIDIA, 2}), -EAGAIN);
}

static void rocm_has_only_the_load_of_the_device(void **state) {
    BENCH("amdgpu");
    put(DEVICE "gpu_busy_percent", "97\n");
    client(5, "amdgpu", 1, "drm-engine-dma:\t0 ns\n");
    open_as(6, "/dev/kfd");
    EXPECT("device_load_permille=970");
    EXPECT("device_load_permille=970");
}

static void new_descriptors_are_looked_for_only_now_and_then(void **state) {
    BENCH("i915");
    open_as(0, "/dev/null");
    for (int second = 0; second <= 16; second++)
        EXPECT("");
    client(5, "i915", 1, "drm-resident-system0:\t1\n");
    for (int second = 17; second < 24; second++)
        EXPECT("");
    EXPECT("system_memory_bytes=1");
}

static void descriptors_are_found_after_the_main_thread_has_ended(void **state) {
    BENCH("i915");
    put("proc/7/task/7/stat", "7 (game) Z");
    put_link("proc/7/task/9/fd/5", RENDER);
    put("proc/7/task/9/fdinfo/5", "drm-driver:\ti915\ndrm-resident-system0:\t1\n");
    EXPECT("system_memory_bytes=1");
}

static void a_silent_driver_is_noted_once(void **state) {
    BENCH("radeon");
    open_as(5, RENDER);
    put("proc/7/fdinfo/5", "pos:\t0\n");
    EXPECT("");
    EXPECT("");
    EXPECT("GPU_UNREADABLE");
    put(DEVICE "power/runtime_status", "suspended\n");
    EXPECT("");
    put(DEVICE "power/runtime_status", "active\n");
    for (int second = 0; second < 5; second++)
        EXPECT("");
}

static void a_successor_with_the_same_pid_is_not_read(void **state) {
    BENCH("i915");
    client(5, "i915", 1, "drm-resident-system0:\t1\n");
    EXPECT("system_memory_bytes=1");
    assert_int_equal(rename("proc/7", "proc/gone"), 0);
    assert_int_equal(unlink("proc/gone/fd/5"), 0);
    client(5, "i915", 2, "drm-resident-system0:\t2\n");
    EXPECT("");
}

static void a_process_that_is_gone_has_no_pid(void **state) {
    pid_t child = fork();
    char path[32];

    if (child == 0)
        _exit(0);
    FORMAT(path, "/proc/%d/stat", child);
    _cleanup_(closep) int stat = open(path, O_RDONLY | O_CLOEXEC);
    assert_int_equal(stat_read_pid(stat), child);
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_int_equal(stat_read_pid(stat), 0);
}

UNIT_MAIN(TEST(load_is_that_of_the_busiest_engine_by_its_capacity),
          TEST(cycles_count_against_total_cycles), TEST(a_client_counts_once_and_clients_add_up),
          TEST(clients_that_come_and_go_give_no_false_load),
          TEST(a_counter_that_falls_back_must_catch_up),
          TEST(amdgpu_lists_an_engine_once_it_is_used),
          TEST(memory_under_old_and_new_keys_counts_once), TEST(odd_lines_are_left_out),
          TEST(intel_gives_power_as_energy), TEST(the_sensors_of_an_idle_gpu_are_seldom_read),
          TEST(auto_detect_seldom_asks_a_driver_that_is_slow_to_answer),
          TEST(a_sleeping_gpu_is_not_read), TEST(a_sleeping_nvidia_gpu_is_not_asked_for_its_number),
          TEST(auto_detect_lets_an_idle_gpu_fall_asleep_and_keeps_the_average),
          TEST(rocm_has_only_the_load_of_the_device),
          TEST(new_descriptors_are_looked_for_only_now_and_then),
          TEST(descriptors_are_found_after_the_main_thread_has_ended),
          TEST(a_silent_driver_is_noted_once), TEST(a_successor_with_the_same_pid_is_not_read),
          TEST(a_process_that_is_gone_has_no_pid))
