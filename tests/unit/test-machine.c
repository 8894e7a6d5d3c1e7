/* SPDX-License-Identifier: MIT */
/* gfxmon-machine's sources, on a made-up /proc and /sys and on the test's own processes. */
#include "tests/unit/unit.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "daemon/common/clock.h"
#include "daemon/common/paths.h"
#include "daemon/helpers/machine/cpu-sensors.h"
#include "daemon/helpers/machine/load.h"
#include "daemon/helpers/machine/rivals.h"
#include "daemon/helpers/machine/threads.h"

#define BURN_NS (80 * NS_PER_MS)

static Outbox outbox = {-1};

static void put(const char *path, const char *text) {
    char directory[PATH_MAX];

    FORMAT(directory, "%.*s", (int)(strrchr(path, '/') - path), path);
    assert_int_equal(path_make_directory(directory, 0700), 0);
    write_file(path, text, strlen(text));
}

/* Returns the rows that were sent since the last call, in words. */
static const char *take_rows(void) {
    static char text[2048];
    const char *end = outbox.packet + TAKE_AS(outbox.used, 0);
    Row row;

    text[0] = '\0';
    for (const char *at = outbox.packet; at < end;) {
        assert_non_null(at = row_decode(&row, SENDER_MACHINE, at, end));
        if (row.table == TABLE_notes)
            text_list_add(text, sizeof(text), "%s", row.notes.code);
        else
            text_list_add(text, sizeof(text), "%s[%s]=%g", row.readings.name, row.readings.subject,
                          row.readings.value);
    }
    return text;
}

#define ROUND(root, elapsed_ms) (&(Round){root, &outbox, 1, (elapsed_ms)*NS_PER_MS})

static void sensors_give_the_hottest_package_and_the_power_of_all(void **state) {
    CpuSensors sensors;

    put("a/sys/class/hwmon/hwmon0/name", "nvme\n");
    put("a/sys/class/hwmon/hwmon0/temp1_input", "99000\n");
    put("a/sys/class/hwmon/hwmon1/name", "k10temp\n");
    put("a/sys/class/hwmon/hwmon1/temp1_input", "91500\n");
    put("a/sys/class/hwmon/hwmon1/temp2_input", "71500\n");
    put("a/sys/class/hwmon/hwmon2/name", "k10temp\n");
    put("a/sys/class/hwmon/hwmon2/temp1_input", "50000\n");
    put("a/sys/class/powercap/intel-rapl:0/name", "package-0\n");
    put("a/sys/class/powercap/intel-rapl:0/max_energy_range_uj", "100000000\n");
    put("a/sys/class/powercap/intel-rapl:0/energy_uj", "90000000\n");
    put("a/sys/class/powercap/intel-rapl:0:0/name", "core\n");
    put("a/sys/class/powercap/intel-rapl:1/name", "package-1\n");
    put("a/sys/class/powercap/intel-rapl:1/energy_uj", "0\n");
    put("a/sys/devices/system/cpu/cpu0/cpufreq/scaling_cur_freq", "800000\n");
    put("a/sys/devices/system/cpu/cpu3/cpufreq/scaling_cur_freq", "4199871\n");
    put("a/sys/devices/system/cpu/cpu3/cpufreq/scaling_governor", "schedutil\n");
    cpu_sensors_init(&sensors, ROUND("a", 0));
    cpu_sensors_measure(&sensors, ROUND("a", 0), -1);
    assert_string_equal(take_rows(), "");

    put("a/sys/class/powercap/intel-rapl:0/energy_uj", "30000000\n");
    put("a/sys/class/powercap/intel-rapl:1/energy_uj", "5000000\n");
    cpu_sensors_measure(&sensors, ROUND("a", 2000), 3);
    assert_string_equal(take_rows(), "cpu_power[]=22.5, cpu_temperature[]=71.5, cpu_clock[]=4200, "
                                     "cpu_governor[schedutil]=1");
    cpu_sensors_finish(&sensors);
}

static void what_is_missing_is_noted_and_has_no_value(void **state) {
    static TimedThreads threads;
    CpuSensors sensors;
    Load load;

    timed_threads_init(&threads, ROUND("none", 0), getpid());
    load_init(&load, ROUND("none", 0), getpid());
    cpu_sensors_init(&sensors, ROUND("none", 0));
    assert_string_equal(
        take_rows(),
        "NO_THREAD_TIMES, NO_PRESSURE, NO_CPU_CLOCK, NO_CPU_TEMPERATURE, NO_CPU_POWER");

    load_measure(&load, ROUND("none", 0));
    assert_int_equal(load_measure(&load, ROUND("none", 1000000)), 0);
    assert_int_equal(timed_threads_measure(&threads, ROUND("none", 1000)), -1);
    cpu_sensors_measure(&sensors, ROUND("none", 1000), 0);
    assert_string_equal(take_rows(), "program_cpu[]=0");
}

static void burn(const char *name) {
    prctl(PR_SET_NAME, name);
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < BURN_NS)
        continue;
}

/* The child has used BURN_NS of CPU time, and uses no more. */
static pid_t start_child(const char *name) {
    pid_t pid = fork();

    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        burn(name);
        raise(SIGSTOP);
        _exit(0);
    }
    assert_int_equal(waitpid(pid, NULL, WUNTRACED), pid);
    return pid;
}

static void end_child(pid_t pid) {
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

static void others_used_what_was_neither_idle_nor_the_programs(void **state) {
    pid_t program = start_child("program");
    Load load;

    put("b/proc/stat", "cpu  1 0 0 1000 10 0 0 5 0 0\ncpu0 1\ncpu1 1\nintr 0\n");
    put("b/proc/pressure/cpu", "some avg10=0.00 total=1000\nfull avg10=0.00 total=0\n");
    load_init(&load, ROUND("b", 0), program);
    load_measure(&load, ROUND("b", 0));

    put("b/proc/stat", "cpu  1 0 0 1050 30 0 0 15 0 0\ncpu0 1\ncpu1 1\nintr 0\n");
    put("b/proc/pressure/cpu", "some avg10=0.00 total=251000\nfull avg10=0.00 total=0\n");
    load_measure(&load, ROUND("b", 1000));
    assert_string_equal(take_rows(), "cpu_pressure[]=25, program_cpu[]=0, others_cpu[]=120");

    /* It is not known when in the second a CPU went offline. */
    put("b/proc/stat", "cpu  1 0 0 1060 30 0 0 15 0 0\ncpu0 1\nintr 0\n");
    load_measure(&load, ROUND("b", 1000));
    assert_string_equal(take_rows(), "cpu_pressure[]=0, program_cpu[]=0");
    load_finish(&load);
    end_child(program);
}

/* The made-up /proc shows only these children, so that other processes are never named. */
static pid_t start_rival(const char *name, uid_t real_uid) {
    pid_t pid = start_child(name);
    char path[64], status[128];

    FORMAT(path, "c/proc/%d/status", pid);
    FORMAT(status, "Name:\t%s\nUid:\t%u\t%u\t0\t0\n", name, real_uid, geteuid());
    put(path, status);
    return pid;
}

static void new_processes_of_one_name_are_one_rival(void **state) {
    pid_t old = start_rival("old", geteuid());
    char text[64];
    Rivals rivals;
    double percent;
    int length = 0;

    FORMAT(text, "0.00 0.00 0.00 1/1 %d\n", old);
    put("c/proc/loadavg", text);
    rivals_init(&rivals, ROUND("c", 0), getpid(), geteuid());
    rivals_measure(&rivals, ROUND("c", 0), 0);

    /* The ids may have run out meanwhile, so each child is announced as if it were the next. */
    pid_t children[] = {start_rival("cc1", geteuid()), start_rival("set-uid", geteuid() + 1),
                        start_rival("cc1", geteuid())};
    rivals.last_pid = MIN(children[0], MIN(children[1], children[2])) - 1;
    FORMAT(text, "0.00 0.00 0.00 1/1 %d\n", MAX(children[0], MAX(children[1], children[2])));
    put("c/proc/loadavg", text);
    rivals_measure(&rivals, ROUND("c", 400), 3 * BURN_NS);

    const char *rows = take_rows();
    assert_int_equal(sscanf(rows, "rival_cpu[cc1]=%lf%n", &percent, &length), 1);
    assert_string_equal(rows + length, "");
    assert_true(percent >= 40);
    rivals_finish(&rivals);
    end_child(old);
    FOREACH_ARRAY (child, children, COUNT_OF(children))
        end_child(*child);
}

static pthread_barrier_t barrier;

static void *work(void *name) {
    burn(name);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return NULL;
}

static void a_thread_that_takes_an_ended_ones_place_is_found(void **state) {
    static TimedThreads threads;
    char *names[] = {"first", "a) b\n"};
    const char *subjects[] = {" first]=", " a) b\\n]="};
    pthread_t thread;

    pthread_barrier_init(&barrier, NULL, 2);
    timed_threads_init(&threads, ROUND("", 0), getpid());
    timed_threads_measure(&threads, ROUND("", 0));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        pthread_create(&thread, NULL, work, names[i]);
        pthread_barrier_wait(&barrier);
        assert_in_range(timed_threads_measure(&threads, ROUND("", 100)), 0,
                        sysconf(_SC_NPROCESSORS_CONF) - 1);

        const char *found = strstr(take_rows(), subjects[i]);
        assert_non_null(found);
        assert_true(strtod(found + strlen(subjects[i]), NULL) >= 80);
        pthread_barrier_wait(&barrier);
        pthread_join(thread, NULL);
    }
    timed_threads_finish(&threads);
}

UNIT_MAIN(TEST(sensors_give_the_hottest_package_and_the_power_of_all),
          TEST(what_is_missing_is_noted_and_has_no_value),
          TEST(others_used_what_was_neither_idle_nor_the_programs),
          TEST(new_processes_of_one_name_are_one_rival),
          TEST(a_thread_that_takes_an_ended_ones_place_is_found))
