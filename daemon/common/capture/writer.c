/* SPDX-License-Identifier: MIT */
#include "daemon/common/capture/writer.h"

#include <assert.h>

#include "daemon/common/capture/schema.h"
#include "daemon/common/capture/stored-summary.h"
#include "daemon/common/paths.h"

static int check(Writer *writer, int result) {
    if (result != SQLITE_OK && !writer->failure.code)
        capture_file_error(&writer->file, &writer->failure);
    return writer->failure.code ? -ECANCELED : 0;
}

int writer_execute(Writer *writer, const char *sql) {
    return writer->failure.code
               ? -ECANCELED
               : check(writer, sqlite3_exec(writer->file.db, sql, NULL, NULL, NULL));
}

static void write_info(Writer *writer, const CaptureInfo *info) {
    for (const InfoField *field = capture_info_fields; field->key; field++) {
        const void *member = (const char *)info + field->offset;

        if (field->text_size)
            writer_set_text(writer, field->key, member);
        else if (field->is_nonzero && !*(const int64_t *)member)
            writer_set_text(writer, field->key, "");
        else
            writer_set_number(writer, field->key, *(const int64_t *)member);
    }
    writer_add(writer, ROW(info, .key = "pid", .value = info->pid ? &(Value){info->pid} : NULL));
    writer_set_text(writer, "via", via_name(info->via));
    writer_set_text(writer, "gfxmon_version", GFXMON_VERSION);
    writer_set_number(writer, "started_late", 0);
    for (int i = 0; i < LAUNCHERS_MAX && info->origin.launchers[i][0]; i++) {
        char key[32];

        FORMAT(key, "launcher.%d", i);
        writer_set_text(writer, key, info->origin.launchers[i]);
    }
    for (Variable variable = 0; variable < VARIABLE_COUNT; variable++) {
        const char *value = info->origin.variables.values[variable];
        char key[64];

        FORMAT(key, INFO_VARIABLE "%s", variable_names[variable]);
        if (value[0])
            writer_set_text(writer, key, value);
    }
}

int writer_open_draft(Writer *writer, const char *path, const CaptureInfo *info) {
    *writer = (Writer){};
    capture_file_draft(&writer->file, path, &writer->failure);
    write_info(writer, info);
    return check(writer, SQLITE_OK);
}

static void finalize_statements(Writer *writer) {
    FOREACH_ARRAY (insert, writer->inserts, TABLE_COUNT)
        sqlite3_finalize(TAKE(*insert));
    FOREACH_ARRAY (prepared, writer->prepared, PREPARED_MAX)
        sqlite3_finalize(TAKE_AS(*prepared, (Prepared){}).statement);
}

int writer_open(Writer *writer, const char *directory, const CaptureInfo *info) {
    char path[PATH_MAX], draft[PATH_MAX];

    path_of_capture(path, directory, info->id);
    FORMAT(draft, "%s.new", path);
    int r = writer_open_draft(writer, draft, info);
    finalize_statements(writer);
    if ((r < 0 || capture_file_publish(&writer->file, path, &writer->failure) < 0) &&
        writer->file.lock >= 0)
        capture_file_delete(draft);

    /* Folding needs no temporary file, nor zeros in the pages that it frees. A log that has grown
     * because of a slow reader shrinks again. */
    return writer_execute(writer, "PRAGMA temp_store = MEMORY; PRAGMA secure_delete = OFF;"
                                  "PRAGMA journal_size_limit = 8388608; BEGIN");
}

void writer_close(Writer *writer) {
    if (writer->file.db && capture_file_finish(&writer->file))
        stored_summary_write(writer, false);
    finalize_statements(writer);
    capture_file_close(&writer->file);
}

void writer_open_copy(Writer *writer) {
    capture_file_open_copy(&writer->file, &writer->failure);
    writer_execute(writer, "PRAGMA secure_delete = OFF");
    writer_renew_table(writer, TABLE_summary);
}

int writer_finish_copy(Writer *writer) {
    if (writer_execute(writer, "COMMIT") >= 0)
        stored_summary_write(writer, true);
    finalize_statements(writer);
    sqlite3_close(TAKE(writer->file.db));
    return check(writer, SQLITE_OK);
}

void writer_renew_table(Writer *writer, Table table) {
    if (!writer->failure.code)
        check(writer, schema_renew_table(writer->file.db, table));
}

int writer_commit(Writer *writer) {
    return writer_execute(writer, "COMMIT; BEGIN");
}

static void keep_note(Writer *writer, ReasonCode code, const char *message) {
    if (reason_explains_figure(code))
        return;
    FOREACH_ARRAY (note, writer->notes, CAPTURE_NOTES_MAX)
        if (!note->code || note->code == code) {
            note->code = code;
            COPY_STRING(note->message, message);
            return;
        }
}

static void run_with_row(Writer *writer, sqlite3_stmt *statement, const Row *row) {
    if (!statement)
        return;
    schema_bind(statement, row);
    sqlite3_step(statement);
    check(writer, sqlite3_reset(statement));
}

void writer_add(Writer *writer, const Row *row) {
    const char *before = table_infos[row->table].before;
    sqlite3_stmt **insert = &writer->inserts[row->table];

    if (writer->failure.code ||
        (!*insert && check(writer, schema_prepare_insert(writer->file.db, row->table, insert)) < 0))
        return;
    if (writer->observer && writer->observer(writer->observer_data, row) < 0)
        reason_write(&writer->failure, REASON_OUT_OF_RESOURCES, 0, "%s", "");
    if (row->table == TABLE_notes)
        keep_note(writer, reason_from_name(row->notes.code), row->notes.message);
    if (before)
        run_with_row(writer, writer_prepare(writer, before, 0), row);
    run_with_row(writer, *insert, row);
    writer->rows++;
}

void writer_add_note(Writer *writer, const Reason *why) {
    writer_add(writer, ROW(notes, .code = reason_info(why->code)->name, .message = why->message));
}

sqlite3_stmt *writer_prepare(Writer *writer, const char *sql, int64_t first) {
    Prepared *prepared = writer->prepared;

    if (writer->failure.code)
        return NULL;
    while (prepared->sql && prepared->sql != sql)
        prepared++;
    assert(prepared < writer->prepared + PREPARED_MAX - 1);
    if (!TAKE_AS(prepared->sql, sql))
        check(writer, sqlite3_prepare_v2(writer->file.db, sql, -1, &prepared->statement, NULL));
    if (sqlite3_bind_parameter_count(prepared->statement))
        sqlite3_bind_int64(prepared->statement, 1, first);
    return prepared->statement;
}

bool writer_step(Writer *writer, sqlite3_stmt *statement) {
    if (!writer->failure.code && sqlite3_step(statement) == SQLITE_ROW)
        return true;
    check(writer, sqlite3_reset(statement));
    return false;
}

int64_t writer_run(Writer *writer, sqlite3_stmt *statement) {
    int64_t number = writer_step(writer, statement) ? sqlite3_column_int64(statement, 0) : 0;

    sqlite3_reset(statement);
    return number;
}

uint64_t writer_count_bytes(Writer *writer) {
    return (writer_run(writer, writer_prepare(writer, "PRAGMA page_count", 0)) -
            writer_run(writer, writer_prepare(writer, "PRAGMA freelist_count", 0))) *
           writer_run(writer, writer_prepare(writer, "PRAGMA page_size", 0));
}

void writer_set_text(Writer *writer, const char *key, const char *text) {
    writer_add(writer, ROW(info, .key = key, .value = text[0] ? &(Value){.text = text} : NULL));
}

void writer_set_number(Writer *writer, const char *key, int64_t number) {
    writer_add(writer, ROW(info, .key = key, .value = &(Value){number}));
}
