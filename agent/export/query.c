/* SPDX-License-Identifier: MIT */
#include "agent/export/query.h"

#include <math.h>
#include <string.h>

#include "agent/capture/reader.h"
#include "agent/export/csv.h"
#include "agent/report/json.h"
#include "daemon/common/text.h"

typedef struct Sink {
    const QueryExport *table;
    FILE *out;
    bool json;
} Sink;

static void on_row(Reader *reader) {
    const Sink *sink = reader->data;
    cJSON *object = sink->json ? cJSON_CreateObject() : NULL;
    const char *sorts = sink->table->sorts;
    char heading[256], *keys = heading, text[1024];

    COPY_STRING(heading, sink->table->heading);
    for (int i = 0; sorts[i]; i++) {
        const char *key = strsep(&keys, ",");
        double real = sorts[i] == 'r' ? sqlite3_column_double(reader->row, i) : 0;

        if (sqlite3_column_type(reader->row, i) == SQLITE_NULL || !isfinite(real))
            text[0] = '\0';
        else if (sorts[i] == 'n')
            FORMAT(text, "%lld", (long long)reader_number(reader, i));
        else if (sorts[i] == 'd')
            FORMAT(text, "%.6f", (double)reader_number(reader, i) / 1e6);
        else if (sorts[i] == 'r')
            FORMAT(text, "%.15g", real);
        else
            READER_TEXT(text, reader, i);

        if (!sink->json) {
            if (sorts[i] == 't')
                csv_write_cell(text, sink->out);
            else
                fputs(text, sink->out);
            fputc(keys ? ',' : '\n', sink->out);
        } else if (sorts[i] == 't' || !text[0]) {
            json_add_text(object, key, text);
        } else {
            cJSON_AddRawToObject(object, key, text);
        }
    }
    if (sink->json && json_write(object, sink->out, &(Reason){}) < 0)
        reader_check_memory(reader, NULL);
}

int query_export(const QueryExport *table, const Capture *capture, bool json, FILE *out,
                 Reason *why) {
    if (!json)
        fprintf(out, "%s\n", table->heading);
    return capture_query_part(&capture->head, table->sql, on_row, &(Sink){table, out, json}, why);
}
