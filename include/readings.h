/* SPDX-License-Identifier: MIT */
/* A reading is a value that is measured once a second. The recorder or a helper adds one by its
 * name, subject and unit, and the writer finds or creates its series:
 *
 *     writer_add(writer, READING(CPU_PRESSURE, now_ns, NULL, percent));
 *
 * A reading describes the second that ends at its time. docs/capture-format.md explains each. */
#pragma once

/* The columns are a name for C, series.name, series.unit, and a title for people. A percentage of
 * CPU time is of one CPU, so it can exceed 100. */
#define READING_KINDS(X)                                            \
    X(PROGRAM_CPU, "program_cpu", "%", "CPU use of the program")    \
    X(THREAD_RUNNING, "thread_running", "%", "Running")             \
    X(THREAD_RUNNABLE, "thread_runnable", "%", "Waiting for a CPU") \
    X(OTHERS_CPU, "others_cpu", "%", "CPU use of everything else")  \
    X(RIVAL_CPU, "rival_cpu", "%", "CPU use")                       \
    X(CPU_PRESSURE, "cpu_pressure", "%", "CPU pressure")            \
    X(MEMORY_PRESSURE, "memory_pressure", "%", "Memory pressure")   \
    X(IO_PRESSURE, "io_pressure", "%", "I/O pressure")              \
    X(CPU_CLOCK, "cpu_clock", "MHz", "CPU clock")                   \
    X(CPU_GOVERNOR, "cpu_governor", "", "CPU governor")             \
    X(CPU_TEMPERATURE, "cpu_temperature", "°C", "CPU temperature")  \
    X(CPU_POWER, "cpu_power", "W", "CPU power")                     \
    X(SCREEN_UPDATES, "screen_updates", "1/s", "Screen updates")    \
    X(VARIABLE_REFRESH, "variable_refresh", "", "Variable refresh") \
    X(REFRESH_PERIOD, "refresh_period", "ms", "Refresh period")

typedef enum ReadingKind {
#define READING_ENUM(kind, ...) READING_##kind,
    READING_KINDS(READING_ENUM) READING_KIND_COUNT,
} ReadingKind;

typedef struct ReadingInfo {
    const char *name, *unit, *title;
} ReadingInfo;

static inline const ReadingInfo *reading_info(ReadingKind kind) {
#define READING_INFO(kind, ...) {__VA_ARGS__},
    static const ReadingInfo infos[] = {READING_KINDS(READING_INFO)};

    return &infos[kind];
}

/* These make a row for writer_add() or outbox_add(). The subject is NULL if the kind has only one
 * series. */
#define READING_OF(kind, time, of, number)                                                \
    ROW(readings, .time_ns = (time), .value = (number), .name = reading_info(kind)->name, \
        .subject = (of), .unit = reading_info(kind)->unit)
#define READING(kind, time, of, number) READING_OF(READING_##kind, time, of, number)
