/* SPDX-License-Identifier: MIT */
#include "agent/capture/readings.h"

#include <math.h>
#include <string.h>

#include "agent/capture/reader.h"
#include "agent/capture/rivals.h"
#include "daemon/common/sorted.h"

/* Nothing that is measured comes near these limits. A value beyond them is left out. */
#define VALUE_MAX 1e12
#define SERIES_MAX 10000
#define SECONDS_MAX (INT64_C(1) << 40)

static ReadingKind find_kind(const char *name) {
    ReadingKind kind = 0;

    while (kind < READING_KIND_COUNT && strcmp(reading_info(kind)->name, name) != 0)
        kind++;
    return kind;
}

/* The subject of a thread's series is its id, a space and its name. */
static void split_thread(ReadingSeries *series) {
    char *name;

    series->tid = strtol(series->subject, &name, 10) & INT32_MAX;
    name += *name == ' ';
    memmove(series->subject, name, strlen(name) + 1);
}

/* A series whose name only a later version knows is skipped. */
static void on_series(Reader *reader) {
    Readings *readings = &reader->capture->readings;
    ReadingKind kind = find_kind(reader_raw_text(reader, 1));
    ReadingSeries *series = kind < READING_KIND_COUNT && readings->count < SERIES_MAX
                                ? READER_APPEND(reader, readings->list, readings->count)
                                : NULL;

    if (!series)
        return;
    *series = (ReadingSeries){reader_number(reader, 0), kind, .least = NAN, .most = NAN};
    READER_TEXT(series->subject, reader, 2);
    if (kind == READING_THREAD_RUNNING || kind == READING_THREAD_RUNNABLE)
        split_thread(series);
}

static ReadingSeries *series_of_row(Reader *reader) {
    Readings *readings = &reader->capture->readings;

    return SORTED_FIND_EXACTLY(readings->list, readings->count, reader_number(reader, 0));
}

static bool add_up(ReadingSeries *series, int64_t seconds, double total, double least,
                   double most) {
    if (!series || !seconds || series->seconds + seconds > SECONDS_MAX ||
        !(fabs(least) < VALUE_MAX && fabs(most) < VALUE_MAX &&
          fabs(total) < VALUE_MAX * (double)seconds))
        return false;

    series->seconds += seconds;
    series->total += total;
    series->least = fmin(series->least, least);
    series->most = fmax(series->most, most);
    return true;
}

static void on_point(Reader *reader) {
    ReadingSeries *series = series_of_row(reader);
    double value = sqlite3_column_double(reader->row, 2);

    if (add_up(series, 1, value, value, value))
        READER_ADD(reader, series->points, series->count, reader_number(reader, 1), value);
}

static void on_minute(Reader *reader) {
    add_up(series_of_row(reader), reader_number(reader, 1), sqlite3_column_double(reader->row, 2),
           sqlite3_column_double(reader->row, 3), sqlite3_column_double(reader->row, 4));
}

static int compare_series(const void *left, const void *right) {
    const ReadingSeries *a = left, *b = right;

    return COMPARE(a->kind, b->kind) ?: COMPARE(b->total, a->total) ?: COMPARE(a->id, b->id);
}

void readings_read(Reader *reader) {
    Readings *readings = &reader->capture->readings;
    size_t kept = 0;

    reader_query(reader, "SELECT id, name, subject FROM series", on_series);
    SORTED_SORT(readings->list, readings->count);
    reader_query(reader, "SELECT series, time_ns, value FROM series_values WHERE value NOT NULL",
                 on_point);
    reader_query(reader,
                 "SELECT subject, count, total, least, most FROM minutes "
                 "WHERE kind = '" MINUTES_SERIES "'",
                 on_minute);

    FOREACH_ARRAY (series, readings->list, readings->count) {
        SORTED_SORT(series->points, series->count);
        if (series->seconds)
            readings->list[kept++] = *series;
    }
    readings->count = kept;
    if (kept)
        qsort(readings->list, kept, sizeof(*readings->list), compare_series);
}

void readings_hide_names(Reader *reader) {
#define AND_NOT(pattern) " AND subject NOT GLOB '" pattern "'"
    char query[1024];

    FORMAT(query,
           "SELECT id, name, iif(name = '%s'" NEEDED_PROGRAMS(
               AND_NOT) ", '" OTHER_PROGRAM "', subject) AS subject, unit "
                        "FROM %%s",
           reading_info(READING_RIVAL_CPU)->name);
    reader_redefine(reader, TABLE_series, query);
}

void readings_clear(Readings *readings) {
    FOREACH_ARRAY (series, readings->list, readings->count)
        free(series->points);
    free(readings->list);
    *readings = (Readings){};
}

const ReadingSeries *readings_find(const Readings *readings, ReadingKind kind) {
    FOREACH_ARRAY (series, readings->list, readings->count)
        if (series->kind == kind)
            return series;
    return NULL;
}

const ReadingSeries *readings_find_beside(const Readings *readings, ReadingKind kind,
                                          const ReadingSeries *other) {
    FOREACH_READING_SERIES (series, readings, kind)
        if (series->tid == other->tid && strcmp(series->subject, other->subject) == 0)
            return series;
    return NULL;
}
