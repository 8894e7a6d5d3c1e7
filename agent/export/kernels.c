/* SPDX-License-Identifier: MIT */
#include "agent/export/kernels.h"

#include <string.h>

#include "agent/client/reader.h"
#include "agent/export/csv.h"
#include "agent/export/json.h"
#include "daemon/common/text.h"

#define HEADING                                                                                     \
    "kernel,name,api,call,queue,launches,time_ns,duration_ms,timing,global_size,local_size,groups," \
    "local_memory_bytes"
#define SORTS "nttnnnndttttn" /* number, text or decimal */

#define QUERY                                                                                \
    "SELECT kernels.id, name, api, call, queue, ifnull(count, launches), "                   \
    "ifnull(timings.start_ns, calls.start_ns), timings.end_ns - timings.start_ns, "          \
    "ifnull(timing, 'none'), global_size, local_size, groups, bytes "                        \
    "FROM kernels LEFT JOIN commands ON kernel = kernels.id LEFT JOIN timings USING (call) " \
    "LEFT JOIN calls ON calls.id = call ORDER BY call, kernels.id"

typedef struct Sink {
    FILE *out;
    bool json;
} Sink;

static void on_row(Reader *reader) {
    const Sink *sink = reader->data;
    cJSON *object = sink->json ? cJSON_CreateObject() : NULL;
    char heading[] = HEADING, *keys = heading, text[1024];

    for (int i = 0; SORTS[i]; i++) {
        const char *key = strsep(&keys, ",");

        if (sqlite3_column_type(reader->row, i) == SQLITE_NULL)
            text[0] = '\0';
        else if (SORTS[i] == 'n')
            FORMAT(text, "%lld", (long long)reader_number(reader, i));
        else if (SORTS[i] == 'd')
            FORMAT(text, "%.6f", (double)reader_number(reader, i) / 1e6);
        else
            READER_TEXT(text, reader, i);

        if (!sink->json) {
            csv_write_cell(text, sink->out);
            fputc(keys ? ',' : '\n', sink->out);
        } else if (SORTS[i] == 't' || !text[0]) {
            json_add_text(object, key, text);
        } else {
            cJSON_AddRawToObject(object, key, text);
        }
    }
    if (sink->json && json_write(object, sink->out, &(Reason){}) < 0)
        reader_check_memory(reader, NULL);
}

int kernels_export(const Capture *capture, bool json, FILE *out, Reason *why) {
    if (!json)
        fputs(HEADING "\n", out);
    return capture_query_part(&capture->head, QUERY, on_row, &(Sink){out, json}, why);
}
