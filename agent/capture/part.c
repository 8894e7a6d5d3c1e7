/* SPDX-License-Identifier: MIT */
/* Reads only a part of a capture's time. Temporary views hide the tables of the same names and hold
 * only the rows of that time, so the queries elsewhere need know nothing of parts. */
#include "agent/capture/reader.h"

#include <inttypes.h>

#include "daemon/common/clock.h"

#define FROM "(SELECT from_ns FROM part)"
#define TO "(SELECT to_ns FROM part)"
#define WHERE(table, condition) \
    { TABLE_##table, "SELECT * FROM %s WHERE " condition }
#define AT(table, column) WHERE(table, column " BETWEEN " FROM " AND " TO)
#define OVERLAPPING(table) WHERE(table, "ifnull(end_ns, " TO ") >= " FROM " AND start_ns <= " TO)

/* Auto-detect keeps only the totals of compute calls, and those cannot be cut. */
#define TOTALS(table, query)                                                                 \
    WHERE(table,                                                                             \
          "NOT EXISTS (SELECT 1 FROM main.calls UNION ALL SELECT 1 FROM main.minutes WHERE " \
          "kind = '" MINUTES_CALLS "') UNION ALL " query)

static const struct {
    Table table;
    const char *query;
} views[] = {
    WHERE(frames, "rowid BETWEEN (SELECT first FROM part) AND (SELECT last FROM part) AND "
                  "time_ns BETWEEN " FROM " AND " TO),
    AT(frame_values, "time_ns"),
    WHERE(surfaces, "id IN (SELECT surface FROM frames)"),
    WHERE(surface_states, "time_ns <= " TO " AND surface IN (SELECT id FROM surfaces)"),
    OVERLAPPING(gaps),
    OVERLAPPING(spans),
    OVERLAPPING(stalls),
    OVERLAPPING(wait_samples),
    OVERLAPPING(checkups),
    AT(usage, "time_ns"),
    AT(pressure, "time_ns"),
    AT(gpu_readings, "time_ns"),
    AT(series_values, "time_ns"),
    AT(collections, "time_ns"),
    AT(samples, "time_ns"),
    AT(moments, "time_ns"),
    AT(tasks, "start_ns"),
    {TABLE_gauges, "SELECT rowid AS rowid, * FROM %s WHERE time_ns BETWEEN " FROM " AND " TO},
    AT(calls, "start_ns"),
    WHERE(commands, "call IN (SELECT id FROM calls)"),
    WHERE(leaks, "0"),
    WHERE(minutes, "0"),
    WHERE(summary, "0"),
    TOTALS(
        api_functions,
        "SELECT function, count(*), count(end_ns), sum(failed), total(end_ns - start_ns), name, "
        "api, kind, successor FROM calls JOIN main.api_functions AS f ON f.id = function GROUP BY 1"),
    TOTALS(kernels, "SELECT id, program, total(count), group_multiple, name, api "
                    "FROM commands JOIN main.kernels ON id = kernel GROUP BY 1"),
    TOTALS(transfers, "SELECT ifnull(direction, 'unknown'), count(*), total(bytes), "
                      "count(*) - count(bytes) FROM commands WHERE kernel IS NULL GROUP BY 1"),
};

void part_cut(Reader *reader, Span span) {
    char sql[256];

    if (!span.end_ns)
        return;

    /* The frames have no index but their rowid. One scan finds the rowids of the part, so that
     * later queries need not scan again. */
    FORMAT(sql,
           "SELECT min(rowid), max(rowid) FROM frames WHERE time_ns BETWEEN %" PRId64
           " AND %" PRId64,
           span.start_ns, span.end_ns);
    Span rows = reader_query_span(reader, sql);

    FORMAT(sql,
           "CREATE TEMP VIEW part (from_ns, to_ns, first, last) AS VALUES (%" PRId64 ", %" PRId64
           ", %" PRId64 ", %" PRId64 ")",
           span.start_ns, span.end_ns, rows.start_ns, rows.end_ns);
    reader_query(reader, sql, NULL);
    FOREACH_ARRAY (view, views, COUNT_OF(views))
        reader_redefine(reader, view->table, view->query);
}

int part_find(Reader *reader, const Part *part, Reason *why) {
    CaptureHead *head = &reader->capture->head;
    int64_t start_ns = head->info.start_ns;
    Span work = {};

    if (!part || !(part->from_s || part->to_s || part->warmup_s))
        return 0;

    /* The capture of a recorder that was killed has no end. */
    if (part->warmup_s || !(head->end_ns || head->recording))
        work = reader_query_span(
            reader,
            "SELECT min(first), max(last) FROM (SELECT min(time_ns) AS first, max(time_ns) AS "
            "last FROM frames UNION ALL SELECT min(start_ns), max(start_ns) FROM calls WHERE "
            "id IN (SELECT call FROM commands WHERE kernel))");

    head->part = (Span){start_ns + (int64_t)(part->from_s * NS_PER_S),
                        part->to_s ? start_ns + (int64_t)(part->to_s * NS_PER_S) : INT64_MAX};

    /* Once the first frame or launch is folded, the warm-up counts from the start of the
     * capture. */
    if (head->detail_ns)
        work.start_ns = 0;
    if (part->warmup_s)
        head->part.start_ns = MAX(head->part.start_ns, (work.start_ns ?: start_ns) +
                                                           (int64_t)(part->warmup_s * NS_PER_S));

    if (head->detail_ns >= head->part.end_ns)
        return reason_set(why, REASON_EMPTY_PART,
                          "up to %.3f s the capture has only totals per minute",
                          (double)(head->detail_ns - start_ns) / NS_PER_S);
    if (head->detail_ns)
        head->part.start_ns = MAX(head->part.start_ns, head->detail_ns + 1);

    int64_t end_ns = head->recording ? INT64_MAX : MAX(head->end_ns, work.end_ns);
    if (reader->problem || head->part.start_ns < MIN(end_ns, head->part.end_ns))
        return 0;
    return reason_set(why, REASON_EMPTY_PART, "the part would begin at %.3f s and end at %.3f s",
                      (double)(head->part.start_ns - start_ns) / NS_PER_S,
                      (double)(MAX(MIN(end_ns, head->part.end_ns), start_ns) - start_ns) /
                          NS_PER_S);
}
