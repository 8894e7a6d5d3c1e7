/* SPDX-License-Identifier: MIT */
#include "agent/capture/reader.h"

#include <string.h>
#include <sys/stat.h>

#include "agent/capture/rivals.h"
#include "daemon/common/capture/file.h"

#define NAME_SIZE 512

/* Sums and differences of numbers below this cannot overflow. */
#define NUMBER_MAX (INT64_C(1) << 62)

void reader_clear(Reader *reader) {
    sqlite3_close(reader->db);
    FOREACH_ARRAY (definition, reader->definitions, TABLE_COUNT)
        sqlite3_free(*definition);
    secrets_clear(&reader->secrets);
}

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

static void on_span(Reader *reader) {
    *(Span *)reader->data = (Span){reader_number(reader, 0), reader_number(reader, 1)};
}

Span reader_query_span(Reader *reader, const char *sql) {
    Span span = {};
    void *data = TAKE_AS(reader->data, &span);

    reader_query(reader, sql, on_span);
    reader->data = data;
    return span;
}

void reader_redefine(Reader *reader, Table table, const char *query) {
    const char *name = table_infos[table].name;
    _cleanup_(sqlite3_freep) char *old = TAKE(reader->definitions[table]);
    _cleanup_(sqlite3_freep) char *source = sqlite3_mprintf(old ? "(%s)" : "main.%s", old ?: name);
    char *definition = reader->definitions[table] = sqlite3_mprintf(query, source);
    _cleanup_(sqlite3_freep) char *sql = sqlite3_mprintf(
        "DROP VIEW IF EXISTS temp.%s; CREATE TEMP VIEW %s AS %s", name, name, definition);
    int r = source && definition && sql ? sqlite3_exec(reader->db, sql, NULL, NULL, NULL)
                                        : SQLITE_NOMEM;

    if (r != SQLITE_OK && !reader->problem)
        reader->problem = sqlite3_errstr(r);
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
        reader->problem = "there is not enough memory to read it";
    return memory;
}

char *reader_copy_whole_text(Reader *reader, int column) {
    _cleanup_(freep) char *text = text_escape_copy(reader_raw_text(reader, column));

    return reader_check_memory(
        reader, text && reader->secrets.count ? redact(text, &reader->secrets) : TAKE(text));
}

void reader_text(Reader *reader, int column, char *out, size_t size) {
    if (!reader->secrets.count) {
        text_escape(out, size, reader_raw_text(reader, column));
        return;
    }

    /* The text is cut only after redacting, because half of a name would not be recognised. */
    _cleanup_(freep) char *text = reader_copy_whole_text(reader, column);
    if (snprintf(out, size, "%s", text ?: "") >= (int)size)
        text_escape(out, size, text ?: "");
}

char *reader_copy_text(Reader *reader, int column) {
    char text[NAME_SIZE];

    READER_TEXT(text, reader, column);
    return reader_check_memory(reader, strdup(text));
}

void reader_hide_names(Reader *reader, const char *path) {
    struct stat st;

    if (secrets_add_people(&reader->secrets, stat(path, &st) == 0 ? st.st_uid : getuid()) < 0)
        reader_check_memory(reader, NULL);
    readings_hide_names(reader);
}

void reader_hide_other_programs(Reader *reader) {
    CaptureHead *head = &reader->capture->head;
    const CaptureEvidence *evidence = &reader->capture->evidence;
    _cleanup_(freep) char *label =
        reader_check_memory(reader, redact(head->label, &reader->secrets));

    text_escape(head->label, sizeof(head->label), label ?: "");
    memset(head->info.origin.launchers, 0, sizeof(head->info.origin.launchers));
    FOREACH_ARRAY (rival, evidence->rivals, evidence->rival_count)
        if (rival->name[0] && !rival->is_own && !rival_is_needed(rival->name))
            COPY_STRING(rival->name, OTHER_PROGRAM);
}
