/* SPDX-License-Identifier: MIT */
#include "agent/capture/annotations.h"

#include "agent/capture/reader.h"

#define NAME_OF(column) "(SELECT names.name FROM names WHERE id = annotated." column ")"
#define NAMES NAME_OF("domain") ", " NAME_OF("name")
#define KEY "(ifnull(domain, 0) & 65535) << 16 | (ifnull(name, 0) & 65535)"

/* This subquery has the totals of the folded minutes, followed by the rows that are not folded. */
#define WITH_FOLDED(kind, folded, detail)                                                   \
    "(SELECT scope AS domain, subject AS name, " folded " FROM minutes WHERE kind = '" kind \
    "' UNION ALL SELECT ifnull(domain, 0), ifnull(name, 0), " detail ")"
#define TASKS WITH_FOLDED(MINUTES_TASKS, "count, total, most", "0, 0, 0 FROM tasks GROUP BY 1, 2")
#define GAUGES                                                       \
    WITH_FOLDED(MINUTES_GAUGE, "count, least, most, NULL AS latest", \
                "count(*), min(value), max(value), max(rowid) FROM gauges GROUP BY 1, 2")
#define LAST_VALUE                                                                             \
    "ifnull((SELECT value FROM gauges WHERE rowid = latest), (SELECT last FROM minutes WHERE " \
    "kind = '" MINUTES_GAUGE "' AND subject = name AND scope = domain ORDER BY minute DESC))"

static void on_kind(Reader *reader) {
    CaptureAnnotations *annotations = &reader->capture->annotations;

    READER_ADD(reader, annotations->kinds, annotations->kind_count, reader_number(reader, 0),
               reader_copy_text(reader, 1), reader_copy_text(reader, 2), reader_number(reader, 3),
               reader_number(reader, 4), reader_number(reader, 5));
}

static void on_task(Reader *reader) {
    CaptureAnnotations *annotations = &reader->capture->annotations;
    Span span = {reader_number(reader, 0), MAX(reader_number(reader, 0), reader_number(reader, 1))};
    size_t index =
        SORTED_FIND(annotations->kinds, annotations->kind_count, reader_number(reader, 3));
    Task *task = index < annotations->kind_count
                     ? READER_APPEND(reader, annotations->tasks, annotations->task_count)
                     : NULL;

    if (!task)
        return;
    *task = (Task){span, reader_number(reader, 2), index,
                   (int)MIN(reader_number(reader, 4), UINT16_MAX) - 1};

    TaskKind *kind = &annotations->kinds[index];
    kind->count++;
    kind->total_ns += MIN(span.end_ns - span.start_ns, INT64_MAX - kind->total_ns);
    kind->max_ns = MAX(kind->max_ns, span.end_ns - span.start_ns);
}

static void on_gauge(Reader *reader) {
    CaptureAnnotations *annotations = &reader->capture->annotations;

    READER_ADD(reader, annotations->gauges, annotations->gauge_count, reader_copy_text(reader, 0),
               reader_copy_text(reader, 1), reader_number(reader, 2),
               sqlite3_column_double(reader->row, 3), sqlite3_column_double(reader->row, 4),
               sqlite3_column_double(reader->row, 5));
}

static void on_starter(Reader *reader) {
    CaptureAnnotations *annotations = &reader->capture->annotations;

    READER_ADD(reader, annotations->starters, annotations->starter_count, reader_number(reader, 0),
               reader_number(reader, 1));
}

static int compare_totals(const void *left, const void *right) {
    const TaskKind *a = *(const TaskKind **)left, *b = *(const TaskKind **)right;

    return COMPARE(b->total_ns, a->total_ns) ?: COMPARE(a->key, b->key);
}

void annotations_read(Reader *reader) {
    CaptureAnnotations *annotations = &reader->capture->annotations;

    reader_query(reader,
                 "SELECT " KEY " AS kind, " NAMES
                 ", total(count), total(total), max(most) FROM " TASKS
                 " AS annotated GROUP BY kind ORDER BY kind",
                 on_kind);
    reader_query(reader,
                 "SELECT start_ns, end_ns, tid, " KEY ", depth + 1 FROM tasks ORDER BY start_ns",
                 on_task);
    reader_query(reader,
                 "SELECT " NAMES ", count, least, most, " LAST_VALUE " FROM (SELECT domain, name, "
                 "total(count) AS count, min(least) AS least, max(most) AS most, max(latest) AS "
                 "latest FROM " GAUGES " GROUP BY domain, name) AS annotated ORDER BY 1, 2",
                 on_gauge);
    reader_query(reader, "SELECT surface, tid FROM frame_starters ORDER BY surface", on_starter);

    annotations->ranking =
        reader_check_memory(reader, calloc(annotations->kind_count + 1, sizeof(TaskKind *)));
    if (!annotations->ranking)
        return;
    for (size_t i = 0; i < annotations->kind_count; i++)
        annotations->ranking[i] = &annotations->kinds[i];
    qsort(annotations->ranking, annotations->kind_count, sizeof(TaskKind *), compare_totals);
}

void annotations_clear(CaptureAnnotations *annotations) {
    FOREACH_ARRAY (kind, annotations->kinds, annotations->kind_count) {
        free(kind->domain);
        free(kind->name);
    }
    FOREACH_ARRAY (gauge, annotations->gauges, annotations->gauge_count) {
        free(gauge->domain);
        free(gauge->name);
    }
    free(annotations->tasks);
    free(annotations->kinds);
    free(annotations->ranking);
    free(annotations->gauges);
    free(annotations->starters);
    *annotations = (CaptureAnnotations){};
}
