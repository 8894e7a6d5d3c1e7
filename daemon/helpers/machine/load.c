/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/machine/load.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"

/* The lines of a thousand CPUs fit in this much of /proc/stat. */
#define STAT_BYTES (128 << 10)

static const struct {
    const char *file;
    ReadingKind kind;
} pressures[PRESSURES] = {
    {"cpu", READING_CPU_PRESSURE},
    {"memory", READING_MEMORY_PRESSURE},
    {"io", READING_IO_PRESSURE},
};

/* The first line of the file is about the time in which at least one task was stalled. */
static int64_t read_stalled_ns(int file) {
    char text[256];
    const char *total = file_reread(file, text, sizeof(text)) ? strstr(text, "total=") : NULL;

    return total ? strtoll(total + strlen("total="), NULL, 10) * NS_PER_US : -1;
}

void load_init(Load *load, const Round *round, pid_t pid) {
    *load = (Load){pid, round_open(round, "/proc/stat")};
    for (size_t i = 0; i < PRESSURES; i++)
        load->pressure_files[i] = round_open(round, "/proc/pressure/%s", pressures[i].file);

    if (read_stalled_ns(load->pressure_files[0]) < 0)
        ROUND_NOTE(round, REASON_NO_PRESSURE, "this Linux has PSI turned off");
}

void load_finish(Load *load) {
    closep(&load->stat);
    FOREACH_ARRAY (file, load->pressure_files, PRESSURES)
        closep(file);
}

/* Reads for how long the CPUs were idle or taken by a hypervisor, and how many are online. Linux
 * times idleness exactly, but only samples the busy times at each tick, which misjudges work that
 * keeps step with a display. So the busy time is taken as what is left. */
static void read_cpus(Load *load) {
    static char text[STAT_BYTES];
    int64_t idle, iowait, steal;

    load->cpus = 0;
    if (!file_reread(load->stat, text, sizeof(text)) ||
        sscanf(text, "cpu %*s %*s %*s %" SCNd64 " %" SCNd64 " %*s %*s %" SCNd64, &idle, &iowait,
               &steal) != 3)
        return;
    load->unused_ns = (idle + iowait + steal) * (NS_PER_S / sysconf(_SC_CLK_TCK));
    for (const char *line = text; (line = strstr(line + 1, "\ncpu"));)
        load->cpus++;
}

static void measure_pressures(Load *load, const Round *round) {
    for (size_t i = 0; i < PRESSURES; i++) {
        int64_t now_ns = read_stalled_ns(load->pressure_files[i]);
        int64_t before_ns = TAKE_AS(load->stalled_ns[i], now_ns);

        if (round->elapsed_ns && before_ns >= 0 && now_ns >= before_ns)
            round_send(round, pressures[i].kind, NULL,
                       round_percent(round, MIN(now_ns - before_ns, round->elapsed_ns)));
    }
}

int64_t load_measure(Load *load, const Round *round) {
    const Load before = *load;

    load->program_ns = process_cpu_ns(load->pid);
    read_cpus(load);
    measure_pressures(load, round);
    if (!round->elapsed_ns || before.program_ns < 0 || load->program_ns < 0)
        return 0;

    int64_t program_ns = load->program_ns - before.program_ns;
    round_send(round, READING_PROGRAM_CPU, NULL, round_percent(round, program_ns));
    if (!load->cpus || load->cpus != before.cpus)
        return 0;

    int64_t busy_ns = load->cpus * round->elapsed_ns - (load->unused_ns - before.unused_ns);
    int64_t others_ns = MAX(busy_ns - program_ns, 0);
    round_send(round, READING_OTHERS_CPU, NULL, round_percent(round, others_ns));
    return others_ns;
}
