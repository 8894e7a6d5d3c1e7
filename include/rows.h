/* SPDX-License-Identifier: MIT */
/* A capture's tables, and how other helpers send rows for them to the recorder: in packets of whole
 * rows, each a RowHead, its numbers, and its texts with a NUL after each. */
#pragma once

#include <stdint.h>

typedef enum Table {
    TABLE_SURFACES,
    TABLE_SURFACE_STATES,
    TABLE_FRAMES,
    TABLE_GAPS,
    TABLE_USAGE,
    TABLE_PRESSURE,
    TABLE_NAMES,
    TABLE_TASKS,
    TABLE_GAUGES,
    TABLE_THREAD_NAMES,
    TABLE_API_FUNCTIONS,
    TABLE_CALLS,
    TABLE_CONTEXTS,
    TABLE_QUEUES,
    TABLE_SOURCES,
    TABLE_PROGRAMS,
    TABLE_KERNELS,
    TABLE_TRANSFERS,
    TABLE_COMMANDS,
    TABLE_UPPER_BOUNDS, /* these three are rows of timings */
    TABLE_DEVICE_TIMES,
    TABLE_DEVICE_DURATIONS,
    TABLE_LEAKS,
    TABLE_MOMENTS,

    /* Those that other helpers may send. */
    TABLE_THREADS,
    TABLE_BUILDS,
    TABLE_RUNTIMES,
    TABLE_NOTES,
    TABLE_FUNCTIONS,
    TABLE_STACKS,
    TABLE_COUNTERS,
    TABLE_SAMPLES,
    TABLE_STALLS,
    TABLE_WAITS,
    TABLE_RIVALS,
    TABLE_CHECKUPS,
    TABLE_LISTINGS,
    TABLE_GPU_READINGS,
    TABLE_END, /* the unwinder's last row: the number of records that did not reach it */
    TABLE_COUNT,
} Table;

#define ROW_NUMBERS_MAX 8
#define ROW_TEXTS_MAX 4
#define ROW_TEXT_SIZE 512
#define ROW_PACKET_BYTES 32768

/* In the order of the schema's columns, where numbers come before texts. */
typedef struct Row {
    Table table;
    int64_t numbers[ROW_NUMBERS_MAX];
    const char *texts[ROW_TEXTS_MAX]; /* escaped; NULL is empty */
} Row;

typedef struct RowHead {
    uint8_t table, numbers, texts;
} RowHead;
