/* SPDX-License-Identifier: MIT */
/* No table has an index of times, but the rows of each are nearly in the order of their times. A
 * step of folding therefore chooses a time, and takes from each table the rows before the first one
 * that is later. */
#include "daemon/helpers/record/fold/compactor.h"

#include <inttypes.h>

#include "daemon/helpers/record/fold/totals.h"

#define ROWS_PER_CHECK 1000

/* In these statements ?1 is the last row to fold, and ?2 the capture's start. */
#define SUM(kind, subject, scope, time, columns, figures, rows)               \
    "INSERT INTO minutes (kind, subject, scope, minute, count, " columns ") " \
    "SELECT '" kind "', " subject ", " scope ", max(" time                    \
    " - ?2, 0) / 60000000000, count(*), " figures " FROM " rows               \
    " GROUP BY 2, 3, 4 ON CONFLICT DO UPDATE SET " MINUTES_ADD_UP
#define OLD(table) table " WHERE rowid <= ?1"
#define ANNOTATION_NAME "ifnull(name, 0)"
#define ANNOTATION_DOMAIN "ifnull(domain, 0)"
#define DURATIONS "count(end_ns), total(end_ns - start_ns), ifnull(max(end_ns - start_ns), 0)"
#define DETAIL(table, time) \
    "SELECT rowid, " time " FROM " table " ORDER BY rowid", "DELETE FROM " OLD(table)

typedef struct Detail {
    const char *times, *deletion;
    const char *before[4]; /* statements to run before the rows are deleted */
    void (*add_up)(const Compactor *compactor, int64_t last_row);
} Detail;

/* The frames are folded before the gaps, because the gaps decide which frames are timed. */
static const Detail details[] = {
    {DETAIL("frames", "time_ns"),
     {"DELETE FROM surface_states WHERE rowid IN (WITH old AS (SELECT rowid AS id, surface FROM "
      "(SELECT rowid, * FROM surface_states ORDER BY rowid LIMIT 8000) WHERE time_ns <= (SELECT "
      "time_ns FROM frames WHERE rowid = ?1)) SELECT id FROM old EXCEPT SELECT max(id) FROM old "
      "GROUP BY surface)",

      /* All values from before the remaining frames go, even those that arrived too late. */
      "DELETE FROM frame_values WHERE EXISTS (SELECT 1 FROM frame_values) AND time_ns < (SELECT "
      "min(time_ns) FROM (SELECT time_ns FROM frames WHERE rowid > ?1 ORDER BY rowid LIMIT 4000))"},
     frames_add_up},
    {DETAIL("gaps", "end_ns"),
     {SUM(MINUTES_GAPS, "0", "''", "end_ns", "total, last", "total(lost), max(end_ns)",
          OLD("gaps"))}},
    {DETAIL("calls", "start_ns"),
     {SUM(MINUTES_CALLS, "function", "''", "start_ns", "measured, total, most", DURATIONS,
          OLD("calls")),
      SUM(MINUTES_ERRORS, "function", "ifnull(result, '')", "start_ns", "total", "NULL",
          OLD("calls") " AND failed"),
      "DELETE FROM commands WHERE call <= ?1", "DELETE FROM timings WHERE call <= ?1"},
     commands_add_up},
    {DETAIL("tasks", "end_ns"),
     {SUM(MINUTES_TASKS, ANNOTATION_NAME, ANNOTATION_DOMAIN, "start_ns", "measured, total, most",
          DURATIONS, OLD("tasks"))}},
    {DETAIL("gauges", "time_ns"),
     {SUM(MINUTES_GAUGE, ANNOTATION_NAME, ANNOTATION_DOMAIN, "time_ns", "total, least, most, last",
          "total(value), min(value), max(value), latest",
          "(SELECT *, first_value(value) OVER (PARTITION BY name, domain, max(time_ns - ?2, 0) / "
          "60000000000 ORDER BY rowid DESC) AS latest FROM " OLD("gauges") ") WHERE 1")}},

    /* A row of `usage` stands for the time up to the next row, so the latest row has to stay. */
    {DETAIL("usage", "(SELECT time_ns FROM usage AS next WHERE next.rowid = usage.rowid + 1)"),
     {SUM(MINUTES_USAGE, "0", "''", "old.time_ns", "measured, total, most",
          "sum(next.time_ns - old.time_ns), total(next.cpu_ns - old.cpu_ns), "
          "ifnull(max(old.rss_bytes), 0)",
          "usage AS old JOIN usage AS next ON next.rowid = old.rowid + 1 WHERE old.rowid <= ?1")}},
    {DETAIL("pressure", "time_ns"),
     {SUM(MINUTES_PRESSURE, "0", "kind", "time_ns", "total", "NULL", OLD("pressure"))}},
    {DETAIL("gpu_readings", "time_ns"),
     {SUM(MINUTES_GPU, "gpu", "figure", "time_ns", "total, least, most",
          "total(value), min(value), max(value)", OLD("gpu_readings"))}},
    {DETAIL("series_values", "time_ns"),
     {SUM(MINUTES_SERIES, "series", "''", "time_ns", "total, least, most",
          "total(value), min(value), max(value)", OLD("series_values") " AND value NOT NULL")}},
    {DETAIL("collections", "time_ns"),
     {SUM(MINUTES_COLLECTIONS, "0", "''", "time_ns", "measured, total",
          "sum(max(min(count, 1000000), 0)), total(max(pause_ns, 0))", OLD("collections"))}},
    {DETAIL("samples", "time_ns")},
    {DETAIL("stalls", "end_ns")},
    {DETAIL("waits", "end_ns")},
    {DETAIL("wait_samples", "end_ns")},
    {DETAIL("rivals", "time_ns")},
    {DETAIL("checkups", "end_ns")},
};

static int64_t time_of(sqlite3_stmt *row) {
    return sqlite3_column_type(row, 1) == SQLITE_NULL ? INT64_MAX : sqlite3_column_int64(row, 1);
}

/* Returns the time of the last row that a step would take from this table, or INT64_MAX if the
 * table is too short to spare that many. */
static int64_t offer_time(Writer *writer, const Detail *detail) {
    sqlite3_stmt *rows = writer_prepare(writer, detail->times, 0);
    int64_t time_ns = INT64_MIN;
    int count = 0;

    for (; count < STEP_ROWS_MAX && writer_step(writer, rows); count++)
        if (count < STEP_ROWS)
            time_ns = MAX(time_ns, time_of(rows));
    sqlite3_reset(rows);
    return count == STEP_ROWS_MAX ? time_ns : INT64_MAX;
}

/* Returns the rowid of the last row to fold, or 0 if there is none. */
static int64_t find_last_row(Writer *writer, const Detail *detail, int64_t until_ns) {
    sqlite3_stmt *rows = writer_prepare(writer, detail->times, 0);
    int64_t last_row = 0;

    for (int i = 0; i < STEP_ROWS_MAX && writer_step(writer, rows) && time_of(rows) <= until_ns;
         i++)
        last_row = sqlite3_column_int64(rows, 0);
    sqlite3_reset(rows);
    return last_row;
}

static void run(const Compactor *compactor, const char *sql, int64_t last_row) {
    sqlite3_stmt *statement = sql ? writer_prepare(compactor->writer, sql, last_row) : NULL;

    if (sqlite3_bind_parameter_count(statement) > 1)
        sqlite3_bind_int64(statement, 2, compactor->start_ns);
    writer_run(compactor->writer, statement);
}

/* Returns false if there is too little detail left to fold. */
static bool take_step(Compactor *compactor) {
    int64_t until_ns = INT64_MAX;

    FOREACH_ARRAY (detail, details, COUNT_OF(details)) {
        int64_t offered_ns = offer_time(compactor->writer, detail);

        until_ns = MIN(until_ns, offered_ns);
    }
    if (until_ns == INT64_MAX)
        return false;

    FOREACH_ARRAY (detail, details, COUNT_OF(details)) {
        int64_t last_row = find_last_row(compactor->writer, detail, until_ns);

        if (!last_row)
            continue;
        if (detail->add_up)
            detail->add_up(compactor, last_row);
        FOREACH_ARRAY (sql, detail->before, COUNT_OF(detail->before))
            run(compactor, *sql, last_row);
        run(compactor, detail->deletion, last_row);
    }
    compactor->detail_ns = MAX(compactor->detail_ns, MAX(until_ns, compactor->start_ns));
    writer_set_number(compactor->writer, "detail_ns", compactor->detail_ns);
    return true;
}

void compactor_make_room(Compactor *compactor) {
    Writer *writer = compactor->writer;
    bool had_folded = compactor->detail_ns;

    if (writer->rows < compactor->checked_at + ROWS_PER_CHECK)
        return;
    compactor->checked_at = writer->rows;
    while (!writer->failure.code && writer_count_bytes(writer) > compactor->bytes_max &&
           take_step(compactor))
        continue;

    if (compactor->detail_ns && !had_folded)
        WRITER_NOTE(writer, REASON_DETAIL_FOLDED, "the limit is %" PRIu64 " KiB",
                    compactor->bytes_max >> 10);
}
