/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/pressure.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/common/clock.h"

#define THERMAL "/sys/devices/system/cpu/cpu0/thermal_throttle"

/* Fewer major faults than this in a second are not noticeable. */
#define SWAP_FAULTS_MIN 20

static int64_t read_number(const char *root, const char *directory, const char *name,
                           const char *key) {
    char path[PATH_MAX], text[32];

    FORMAT(path, "%s%s", root, directory);
    machine_read_field(path, name, key, text, sizeof(text));
    return text[0] ? strtoll(text, NULL, 10) : -1;
}

/* Finds the nearest control group whose @file begins with a positive number, which means a
 * quota. */
static void find_quota(Pressure *pressure, const char *mount, char *group, const char *file) {
    for (char *slash; !pressure->quota[0] && (slash = strrchr(group, '/')); *slash = '\0') {
        FORMAT(pressure->quota, "%s%s", mount, group);
        if (read_number(pressure->root, pressure->quota, file, "") <= 0)
            pressure->quota[0] = '\0';
    }
}

void pressure_init(Pressure *pressure, const char *root, pid_t pid) {
    char line[PATH_MAX];

    *pressure = (Pressure){
        root, pid, .has_thermal = read_number(root, THERMAL, "package_throttle_count", "") >= 0};
    FORMAT(line, "%s/proc/%d/cgroup", root, pid);

    _cleanup_(fclosep) FILE *groups = fopen(line, "re");
    while (groups && fgets(line, sizeof(line), groups)) {
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, "0::/", strlen("0::/")) == 0)
            find_quota(pressure, "/sys/fs/cgroup", strchr(line, '/'), "cpu.max");
        else if (strstr(line, ":cpu:/") || strstr(line, ":cpu,cpuacct:/"))
            find_quota(pressure, "/sys/fs/cgroup/cpu", strchr(line, '/'), "cpu.cfs_quota_us");
    }
}

static int64_t rise(const Pressure *pressure, int64_t *count, int64_t now) {
    int64_t before = TAKE_AS(*count, now);

    return pressure->measured ? now - before : 0;
}

void pressure_measure(Pressure *pressure, int64_t major_faults, Writer *writer, int64_t now_ns) {
    const char *root = pressure->root;
    char process[32];

    FORMAT(process, "/proc/%d", pressure->pid);
    if (rise(pressure, &pressure->major_faults, major_faults) >= SWAP_FAULTS_MIN &&
        read_number(root, process, "status", "VmSwap") > 0)
        writer_add(writer, ROW(pressure, .time_ns = now_ns, .kind = PRESSURE_SWAPPING));
    if (pressure->has_thermal && rise(pressure, &pressure->thermal_events,
                                      read_number(root, THERMAL, "package_throttle_count", "")) > 0)
        writer_add(writer, ROW(pressure, .time_ns = now_ns, .kind = PRESSURE_THERMAL));
    if (pressure->quota[0] &&
        rise(pressure, &pressure->throttled_periods,
             read_number(root, pressure->quota, "cpu.stat", "nr_throttled")) > 0)
        writer_add(writer, ROW(pressure, .time_ns = now_ns, .kind = PRESSURE_QUOTA));
    pressure->measured = true;
}

bool usage_read(int stat, Usage *usage) {
    int64_t faults, user, system, pages;
    char text[1024] = {}, state;

    /* The fields are read from after the last bracket, because the name before it may contain
     * anything. */
    const char *fields = pread(stat, text, sizeof(text) - 1, 0) > 0 ? strrchr(text, ')') : NULL;
    if (!fields || sscanf(fields,
                          ") %c %*s %*s %*s %*s %*s %*s %*s %*s %" SCNd64 " %*s %" SCNd64
                          " %" SCNd64 " %*s %*s %*s %*s %*s %*s %*s %*s %" SCNd64,
                          &state, &faults, &user, &system, &pages) != 5)
        return false;

    *usage = (Usage){
        .cpu_ns = (user + system) * (NS_PER_S / sysconf(_SC_CLK_TCK)),
        .rss_bytes = pages * sysconf(_SC_PAGESIZE),
        .major_faults = faults,
        .traced = state == 't',
        .stopped = state == 'T',
        .ended = state == 'Z',
    };
    return true;
}
