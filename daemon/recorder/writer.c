/* SPDX-License-Identifier: MIT */
#include "daemon/recorder/writer.h"

static const char *const inserts[TABLE_COUNT] = {
    [TABLE_SURFACES] = "INSERT INTO surfaces VALUES (?1, :text)",
    [TABLE_SURFACE_STATES] =
        "INSERT INTO surface_states VALUES (?1, ?2, nullif(?3, 0), nullif(?4, 0), :text)",
    [TABLE_FRAMES] = "INSERT INTO frames VALUES (?1, ?2, ?3)",
    [TABLE_GAPS] =
        "INSERT INTO gaps (start_ns, end_ns, lost, kind) VALUES (?1, ?2, nullif(?3, 0), :text)",
    [TABLE_USAGE] = "INSERT INTO usage VALUES (?1, ?2, nullif(?3, 0))",
};

static int check(Writer *writer, int result) {
    if (result != SQLITE_OK && !writer->failure.code)
        capture_file_error(&writer->file, &writer->failure);
    return writer->failure.code ? -ECANCELED : 0;
}

static int execute(Writer *writer, const char *sql) {
    return writer->failure.code
               ? -ECANCELED
               : check(writer, sqlite3_exec(writer->file.db, sql, NULL, NULL, NULL));
}

int writer_open(Writer *writer, const char *directory, const CaptureInfo *info) {
    *writer = (Writer){CAPTURE_FILE_INIT};
    int r = capture_file_create(&writer->file, directory, info, &writer->failure);

    for (Table table = 0; table < TABLE_COUNT && r >= 0; table++)
        r = check(writer, sqlite3_prepare_v2(writer->file.db, inserts[table], -1,
                                             &writer->inserts[table], NULL));
    return execute(writer, "BEGIN");
}

void writer_close(Writer *writer) {
    FOREACH_ARRAY (insert, writer->inserts, TABLE_COUNT)
        sqlite3_finalize(TAKE(*insert));
    capture_file_close(&writer->file);
}

int writer_commit(Writer *writer) {
    return execute(writer, "COMMIT; BEGIN");
}

/* The numbers are the statement's first parameters. The text, if it takes one, is its last. */
static void insert(Writer *writer, Table table, const int64_t *numbers, int count,
                   const char *text) {
    sqlite3_stmt *statement = writer->inserts[table];

    if (writer->failure.code)
        return;
    for (int i = 0; i < count; i++)
        sqlite3_bind_int64(statement, i + 1, numbers[i]);
    if (sqlite3_bind_parameter_count(statement) > count)
        sqlite3_bind_text(statement, count + 1, text, -1, SQLITE_STATIC);
    sqlite3_step(statement);
    check(writer, sqlite3_reset(statement));
}

void writer_add_surface(Writer *writer, int64_t surface, Api api) {
    insert(writer, TABLE_SURFACES, &surface, 1, api_name(api));
}

void writer_add_surface_state(Writer *writer, int64_t surface, int64_t time_ns, int64_t width,
                              int64_t height, const char *mode) {
    insert(writer, TABLE_SURFACE_STATES, (int64_t[]){surface, time_ns, width, height}, 4, mode);
}

void writer_add_frame(Writer *writer, int64_t surface, int64_t time_ns, int64_t tid) {
    insert(writer, TABLE_FRAMES, (int64_t[]){surface, time_ns, tid}, 3, NULL);
}

void writer_add_gap(Writer *writer, int64_t start_ns, int64_t end_ns, const char *kind,
                    int64_t lost) {
    insert(writer, TABLE_GAPS, (int64_t[]){start_ns, end_ns, lost}, 3, kind);
}

void writer_add_usage(Writer *writer, int64_t time_ns, int64_t cpu_ns, int64_t rss_bytes) {
    insert(writer, TABLE_USAGE, (int64_t[]){time_ns, cpu_ns, rss_bytes}, 3, NULL);
}

void writer_set_text(Writer *writer, const char *key, const char *value) {
    if (!writer->failure.code)
        check(writer, capture_file_set_text(&writer->file, key, value));
}

void writer_set_number(Writer *writer, const char *key, int64_t value) {
    if (!writer->failure.code)
        check(writer, capture_file_set_number(&writer->file, key, value));
}
