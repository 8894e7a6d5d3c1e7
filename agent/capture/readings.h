/* SPDX-License-Identifier: MIT */
/* The values that were measured once a second, as they are read from a capture. Each kind in
 * include/readings.h has one series for each of its subjects, such as a thread or a screen. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "include/readings.h"

/* A point describes the second that ends at its time. A series has no point for a second in which
 * the program did not draw, or in which its subject was not among the busiest. */
typedef struct ReadingPoint {
    int64_t time_ns;
    double value;
} ReadingPoint;

typedef struct ReadingSeries {
    int64_t id;
    ReadingKind kind;
    int64_t tid;          /* of the thread that is the subject, or 0 */
    char subject[96];     /* empty if there is none; for a thread, its name */
    ReadingPoint *points; /* in the order of their times */
    size_t count;

    /* These include the points that have been folded. `seconds` is never 0. */
    int64_t seconds;
    double total, least, most;
} ReadingSeries;

/* The list is in the order of the kinds. Within a kind, the largest total comes first. */
typedef struct Readings {
    ReadingSeries *list;
    size_t count;
} Readings;

void readings_clear(Readings *readings);

/* Returns the first series of @kind, or NULL. */
const ReadingSeries *readings_find(const Readings *readings, ReadingKind kind);

/* Returns the series of @kind that has the same subject as @other, or NULL. */
const ReadingSeries *readings_find_beside(const Readings *readings, ReadingKind kind,
                                          const ReadingSeries *other);

#define FOREACH_READING_SERIES(series, readings, of_kind)                                      \
    for (const ReadingSeries *series = readings_find(readings, of_kind);                       \
         series && series < (readings)->list + (readings)->count && series->kind == (of_kind); \
         series++)

/* Returns the mean over the seconds for which the series has a value. */
static inline double reading_average(const ReadingSeries *series) {
    return series->total / (double)series->seconds;
}
