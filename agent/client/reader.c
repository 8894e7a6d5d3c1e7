/* SPDX-License-Identifier: MIT */
#include "agent/client/reader.h"

#include <string.h>

#include "daemon/common/text.h"

#define NAME_SIZE 512

/* Sums and differences of numbers below this cannot overflow. */
#define NUMBER_MAX (INT64_C(1) << 62)

void reader_query(Reader *reader, const char *sql, RowHandler *handler) {
    if (reader->problem)
        return;

    int r = sqlite3_prepare_v2(reader->db, sql, -1, &reader->row, NULL);
    if (r == SQLITE_OK)
        while (!reader->problem && !reader->is_done &&
               (r = sqlite3_step(reader->row)) == SQLITE_ROW)
            handler(reader);
    if (!reader->problem && !reader->is_done && r != SQLITE_DONE)
        reader->problem = r == SQLITE_ERROR ? "a table is missing" : sqlite3_errstr(r);
    sqlite3_finalize(TAKE(reader->row));
}

int64_t reader_number(Reader *reader, int column) {
    int64_t value = sqlite3_column_int64(reader->row, column);

    if (value >= 0 && value < NUMBER_MAX)
        return value;
    reader->problem = "it holds a number that is out of range";
    return 0;
}

const char *reader_raw_text(const Reader *reader, int column) {
    return (const char *)sqlite3_column_text(reader->row, column) ?: "";
}

void *reader_check_memory(Reader *reader, void *memory) {
    if (!memory)
        reader->problem = "it is too large for the free memory";
    return memory;
}

char *reader_copy_text(Reader *reader, int column) {
    char text[NAME_SIZE];

    READER_TEXT(text, reader, column);
    return reader_check_memory(reader, strdup(text));
}
