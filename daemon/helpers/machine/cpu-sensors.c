/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/machine/cpu-sensors.h"

#include <fnmatch.h>
#include <glob.h>
#include <math.h>
#include <string.h>

#include "daemon/common/clock.h"
#include "daemon/common/machine.h"
#include "daemon/common/macros.h"

#define CPUFREQ "/sys/devices/system/cpu/cpu%d/cpufreq/"

/* Of several files for one hwmon driver, the first that exists is read. */
static const struct {
    const char *driver, *file;
} thermometers[] = {
    {"coretemp", "temp1_input"}, /* the package */
    {"k10temp", "temp2_input"},  /* Tdie, which exists only where Tctl has an offset */
    {"k10temp", "temp1_input"},  /* Tctl */
    {"zenpower", "temp1_input"}, /* Tdie */
};

/* Takes a directory below the root, and the contents of its file `name`. */
typedef void DeviceHandler(CpuSensors *sensors, const Round *round, const char *directory,
                           const char *name);

static void find_devices(CpuSensors *sensors, const Round *round, const char *pattern,
                         DeviceHandler *handler) {
    _cleanup_(globfree) glob_t found = {};
    char text[PATH_MAX];

    FORMAT(text, "%s%s", round->root, pattern);
    glob(text, 0, NULL, &found);
    FOREACH_ARRAY (path, found.gl_pathv, found.gl_pathc) {
        machine_read_field(*path, "name", "", text, sizeof(text));
        handler(sensors, round, *path + strlen(round->root), text);
    }
}

static void add_thermometer(CpuSensors *sensors, const Round *round, const char *directory,
                            const char *name) {
    int file = -1;

    FOREACH_ARRAY (kind, thermometers, COUNT_OF(thermometers))
        if (file < 0 && sensors->thermometer_count < PACKAGES_MAX &&
            strcmp(kind->driver, name) == 0)
            file = round_open(round, "%s/%s", directory, kind->file);
    if (file >= 0)
        sensors->thermometers[sensors->thermometer_count++] = file;
}

/* The other zones are parts of a package, or the whole platform. */
static void add_counter(CpuSensors *sensors, const Round *round, const char *directory,
                        const char *name) {
    if (fnmatch("package-*", name, 0) != 0 || sensors->counter_count == PACKAGES_MAX)
        return;

    _cleanup_(closep) int range = round_open(round, "%s/max_energy_range_uj", directory);
    sensors->counters[sensors->counter_count++] =
        (EnergyCounter){round_open(round, "%s/energy_uj", directory), file_reread_number(range)};
}

void cpu_sensors_init(CpuSensors *sensors, const Round *round) {
    _cleanup_(closep) int clock = round_open(round, CPUFREQ "scaling_cur_freq", 0);

    *sensors = (CpuSensors){.has_clock = clock >= 0};
    find_devices(sensors, round, "/sys/class/hwmon/hwmon*", add_thermometer);
    find_devices(sensors, round, "/sys/class/powercap/intel-rapl:*", add_counter);

    if (!sensors->has_clock)
        ROUND_NOTE(round, REASON_NO_CPU_CLOCK, "there is no cpufreq driver");
    if (!sensors->thermometer_count)
        ROUND_NOTE(round, REASON_NO_CPU_TEMPERATURE, "there is no coretemp or k10temp sensor");
    if (!sensors->counter_count)
        ROUND_NOTE(round, REASON_NO_CPU_POWER, "there is no RAPL energy counter");
    else if (sensors->counters->file < 0)
        ROUND_NOTE(round, REASON_NO_CPU_POWER, "only root may read the RAPL energy counter");
}

void cpu_sensors_finish(CpuSensors *sensors) {
    FOREACH_ARRAY (file, sensors->thermometers, sensors->thermometer_count)
        closep(file);
    FOREACH_ARRAY (counter, sensors->counters, sensors->counter_count)
        closep(&counter->file);
}

static void measure_clock(const Round *round, int cpu) {
    _cleanup_(closep) int clock = round_open(round, CPUFREQ "scaling_cur_freq", cpu);
    int64_t khz = file_reread_number(clock);
    char governor[32];

    if (khz > 0)
        round_send(round, READING_CPU_CLOCK, NULL, rint((double)khz / 1000));
    if (file_read_once(round_open(round, CPUFREQ "scaling_governor", cpu), governor,
                       sizeof(governor))) {
        governor[strcspn(governor, "\n")] = '\0';
        round_send(round, READING_CPU_GOVERNOR, governor, 1);
    }
}

static void measure_temperature(const CpuSensors *sensors, const Round *round) {
    int64_t highest = -1;

    FOREACH_ARRAY (file, sensors->thermometers, sensors->thermometer_count) {
        int64_t millidegrees = file_reread_number(*file);

        highest = MAX(highest, millidegrees);
    }
    if (highest >= 0)
        round_send(round, READING_CPU_TEMPERATURE, NULL, (double)highest / 1000);
}

static void measure_power(CpuSensors *sensors, const Round *round) {
    bool is_known = round->elapsed_ns && sensors->counter_count;
    int64_t energy_uj = 0;

    FOREACH_ARRAY (counter, sensors->counters, sensors->counter_count) {
        int64_t now_uj = file_reread_number(counter->file);
        int64_t before_uj = TAKE_AS(counter->last_uj, now_uj);
        int64_t rise_uj = now_uj - before_uj + (now_uj < before_uj ? counter->range_uj : 0);

        is_known &= now_uj >= 0 && before_uj >= 0 && rise_uj >= 0;
        energy_uj += rise_uj;
    }
    if (is_known)
        round_send(round, READING_CPU_POWER, NULL,
                   (double)energy_uj * NS_PER_US / (double)round->elapsed_ns);
}

void cpu_sensors_measure(CpuSensors *sensors, const Round *round, int cpu) {
    measure_power(sensors, round);
    if (round->elapsed_ns)
        measure_temperature(sensors, round);
    if (sensors->has_clock && cpu >= 0)
        measure_clock(round, cpu);
}
