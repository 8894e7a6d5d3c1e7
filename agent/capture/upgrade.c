/* SPDX-License-Identifier: MIT */
/* The upgrade from format 1, and the only code that knows of that format. It never writes to the
 * file, which may be read-only or still being recorded. Instead, temporary views give the reader's
 * connection the tables of format 2, at a cost that does not depend on the size of the capture. */
#include "agent/capture/reader.h"

/* Version 0.1.0 folded each frame of a second or more as a "pause", and left it out of the totals
 * of its minute. Such a frame is a freeze, which counts. */
#define OLD_PAUSES "kind = 'pauses'"
#define PAUSES_AS_FREEZES                                                                        \
    "SELECT kind, subject, scope, minute, sum(count) AS count, sum(measured) AS measured, "      \
    "sum(total) AS total, min(least) AS least, max(most) AS most, max(last) AS last, "           \
    "sum(bytes) AS bytes, sum(measured_bytes) AS measured_bytes, max(bounded) AS bounded "       \
    "FROM (SELECT * FROM main.minutes WHERE NOT " OLD_PAUSES " UNION ALL "                       \
    "SELECT column1, subject, scope, minute, column2 * measured, measured, total, least, most, " \
    "NULL, bytes, measured_bytes, bounded FROM main.minutes, "                                   \
    "(VALUES ('" MINUTES_FRAMES "', 0), ('" MINUTES_FREEZES "', 1)) WHERE " OLD_PAUSES ") "      \
    "GROUP BY 1, 2, 3, 4"

/* Gives NULL for each of the table's columns that the file lacks, and no rows if it lacks all. */
static void complete_table(Reader *reader, Table table) {
    const TableInfo *info = &table_infos[table];
    char missing[512] = "", query[sizeof(missing) + 32];
    bool exists = false;

    FOREACH_COLUMN (column, info)
        if (sqlite3_table_column_metadata(reader->db, "main", info->name, column->name, NULL, NULL,
                                          NULL, NULL, NULL) == SQLITE_OK)
            exists = true;
        else
            text_list_add(missing, sizeof(missing), "NULL AS %s", column->name);
    FORMAT(query, exists ? "SELECT *, %s FROM %%s" : "SELECT %s WHERE 0", missing);
    if (missing[0])
        reader_redefine(reader, table, query);
}

void upgrade_tables(Reader *reader) {
    static const Table changed[] = {TABLE_spans, TABLE_series, TABLE_series_values, TABLE_modules,
                                    TABLE_summary};

    /* A new figure of a frame adds a column, which takes no new format. Nor does more evidence. */
    complete_table(reader, TABLE_frame_values);
    complete_table(reader, TABLE_wait_samples);
    complete_table(reader, TABLE_stacks);
    complete_table(reader, TABLE_collections);
    complete_table(reader, TABLE_frame_starters);
    complete_table(reader, TABLE_rivals);
    complete_table(reader, TABLE_checkups);
    if (reader->format == CAPTURE_FORMAT_VERSION)
        return;
    FOREACH_ARRAY (table, changed, COUNT_OF(changed))
        complete_table(reader, *table);
    if (reader_query_number(reader, "SELECT count(*) FROM minutes WHERE " OLD_PAUSES))
        reader_redefine(reader, TABLE_minutes, PAUSES_AS_FREEZES);
}
