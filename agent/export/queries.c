/* SPDX-License-Identifier: MIT */
/* The `kernels` and `minutes` formats are each the rows of one SQL query on the capture. */
#include <math.h>
#include <string.h>

#include "agent/capture/reader.h"
#include "agent/export/csv.h"
#include "agent/export/writers.h"
#include "agent/report/json.h"

typedef struct QueryExport {
    const char *heading; /* the names of the columns, separated by commas */
    /* A letter for each column: n integer, r real, t text, d nanoseconds to show as ms. */
    const char *types;
    const char *sql;
} QueryExport;

typedef struct Sink {
    const QueryExport *table;
    FILE *out;
    bool json;
} Sink;

static void on_row(Reader *reader) {
    const Sink *sink = reader->data;
    cJSON *object = sink->json ? cJSON_CreateObject() : NULL;
    const char *types = sink->table->types;
    char heading[256], *keys = heading, text[1024];

    COPY_STRING(heading, sink->table->heading);
    for (int i = 0; types[i]; i++) {
        const char *key = strsep(&keys, ",");
        double real = types[i] == 'r' ? sqlite3_column_double(reader->row, i) : 0;

        if (sqlite3_column_type(reader->row, i) == SQLITE_NULL || !isfinite(real))
            text[0] = '\0';
        else if (types[i] == 'n')
            FORMAT(text, "%lld", (long long)reader_number(reader, i));
        else if (types[i] == 'd')
            FORMAT(text, "%.6f", (double)reader_number(reader, i) / 1e6);
        else if (types[i] == 'r')
            FORMAT(text, "%.15g", real);
        else
            READER_TEXT(text, reader, i);

        if (!sink->json) {
            if (types[i] == 't')
                csv_write_cell(text, sink->out);
            else
                fputs(text, sink->out);
            fputc(keys ? ',' : '\n', sink->out);
        } else if (types[i] == 't' || !text[0]) {
            json_add_text(object, key, text);
        } else {
            cJSON_AddRawToObject(object, key, text);
        }
    }
    if (sink->json && json_write(object, sink->out, &(Reason){}) < 0)
        reader_check_memory(reader, NULL);
}

static int write_query(const QueryExport *table, const Capture *capture, bool json, FILE *out,
                       Reason *why) {
    if (!json)
        fprintf(out, "%s\n", table->heading);
    return capture_query_part(&capture->head, table->sql, on_row, &(Sink){table, out, json}, why);
}

#define KERNELS_QUERY                                                                        \
    "SELECT kernels.id, name, api, call, queue, ifnull(count, launches), "                   \
    "ifnull(timings.start_ns, calls.start_ns), timings.end_ns - timings.start_ns, "          \
    "ifnull(timing, 'none'), global_size, local_size, groups, bytes "                        \
    "FROM kernels LEFT JOIN commands ON kernel = kernels.id LEFT JOIN timings USING (call) " \
    "LEFT JOIN calls ON calls.id = call WHERE call NOT NULL OR kernels.id NOT IN "           \
    "(SELECT subject FROM minutes WHERE kind = '" MINUTES_KERNEL "') ORDER BY call, kernels.id"

int export_kernels(const Capture *capture, bool json, FILE *out, Reason *why) {
    static const QueryExport table = {
        "kernel,name,api,call,queue,launches,time_ns,duration_ms,timing,global_size,local_size,"
        "groups,local_memory_bytes",
        "nttnnnndttttn", KERNELS_QUERY};

    return write_query(&table, capture, json, out, why);
}

#define NAME_IN(table, column, id) "(SELECT " column " FROM main." table " WHERE id = " id ")"
#define OF(kinds) "kind IN ('" kinds "')"
#define OR "', '"
#define OF_SURFACE                                                                               \
    OF(MINUTES_FRAMES OR MINUTES_FREEZES OR MINUTES_STARTUP OR MINUTES_IDLE OR MINUTES_FIGURE OR \
           MINUTES_SHOWN OR MINUTES_DROPPED)
#define OF_FUNCTION OF(MINUTES_CALLS OR MINUTES_ERRORS)
#define OF_ANNOTATION OF(MINUTES_TASKS OR MINUTES_GAUGE)
#define OF_VALUES OF(MINUTES_GAUGE OR MINUTES_GPU OR MINUTES_SERIES)
#define OF_COMMANDS OF(MINUTES_KERNEL OR MINUTES_LAUNCHES OR MINUTES_TRANSFERS)

/* clang-format off */
#define MINUTES_QUERY \
    "SELECT minute, kind, iif(" OF_ANNOTATION " OR " OF_FUNCTION " OR " OF_VALUES ", NULL, " \
    "nullif(subject, 0)), CASE" \
    " WHEN " OF_SURFACE " THEN " NAME_IN("surfaces", "ifnull(domain, api)", "subject") \
    " WHEN " OF_FUNCTION " THEN " NAME_IN("api_functions", "name", "subject") \
    " WHEN " OF_ANNOTATION " THEN " NAME_IN("names", "name", "subject") \
    " WHEN " OF(MINUTES_KERNEL) " THEN " NAME_IN("kernels", "name", "subject") \
    " WHEN " OF(MINUTES_SERIES) " THEN (SELECT name || ifnull(' ' || subject, '') " \
    "FROM series WHERE id = totals.subject)" \
    " WHEN " OF(MINUTES_GPU) " THEN subject END, " \
    "iif(" OF_ANNOTATION ", " NAME_IN("names", "name", "scope") ", scope), count, " \
    "timed, iif(timed, total, NULL), iif(timed, most, NULL), " \
    "iif(" OF_COMMANDS ", iif(timed, iif(bounded, 'upper-bound', 'device'), 'none'), NULL), " \
    "iif(" OF(MINUTES_TRANSFERS) ", bytes, NULL), iif(" OF(MINUTES_GAPS) ", total, NULL), " \
    "iif(" OF(MINUTES_USAGE) ", 100 * total / measured, NULL), " \
    "iif(" OF(MINUTES_USAGE) ", nullif(most, 0) / 1048576, NULL), " \
    "iif(" OF_VALUES ", least, NULL), iif(" OF_VALUES ", total / count, NULL), " \
    "iif(" OF_VALUES ", most, NULL) " \
    "FROM (SELECT *, iif(" OF(MINUTES_USAGE) ", NULL, measured) AS timed FROM minutes) AS totals " \
    "ORDER BY minute, kind, subject, scope"
/* clang-format on */

int export_minutes(const Capture *capture, bool json, FILE *out, Reason *why) {
    static const QueryExport table = {
        "minute,kind,id,name,scope,count,timed,total_ms,max_ms,timing,bytes,lost_events,"
        "cpu_percent,peak_memory_mb,min,mean,max",
        "ntnttnnddtrnrrrrr", MINUTES_QUERY};

    return write_query(&table, capture, json, out, why);
}
