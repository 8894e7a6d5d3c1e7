/* SPDX-License-Identifier: MIT */
#include "daemon/common/capture/writer.h"

#include <assert.h>

#define TEXT(name) "nullif(:" name ", '')"

/* Numbers are ?1 and on, and texts have names. Whatever the unwinder sends breaks no constraint. */
static const char *const inserts[TABLE_COUNT] = {
    [TABLE_SURFACES] = "INSERT INTO surfaces VALUES (?1, :api, " TEXT("domain") ")",
    [TABLE_SURFACE_STATES] =
        "INSERT INTO surface_states VALUES (?1, ?2, nullif(?3, 0), nullif(?4, 0), " TEXT(
            "mode") ")",
    [TABLE_FRAMES] =
        "INSERT INTO frames VALUES (?1, ?2, nullif(?3, -1), nullif(?4, -1), nullif(?5, -1), nullif(?6, 0))",
    [TABLE_GAPS] =
        "INSERT INTO gaps (start_ns, end_ns, lost, kind) VALUES (?1, ?2, nullif(?3, 0), :kind)",
    [TABLE_USAGE] = "INSERT INTO usage VALUES (?1, ?2, nullif(?3, 0))",
    [TABLE_PRESSURE] = "INSERT INTO pressure VALUES (?1, :kind)",
    [TABLE_NAMES] = "REPLACE INTO names VALUES (?1, :name)",
    [TABLE_TASKS] =
        "INSERT INTO tasks VALUES (?1, ?2, ?3, nullif(?4, -1), nullif(?5, 0), nullif(?6, 0))",
    [TABLE_GAUGES] = "INSERT INTO gauges VALUES (?1, nullif(?2, 0), nullif(?3, 0), :value)",
    [TABLE_THREAD_NAMES] = "REPLACE INTO thread_names VALUES (?1, ?2)",
    [TABLE_API_FUNCTIONS] = "REPLACE INTO api_functions VALUES (?1, ?2, ?3, ?4, ?5, :name, :api, "
                            "nullif(:kind, ''), nullif(:successor, '-'))",
    [TABLE_CALLS] = "INSERT INTO calls VALUES (?1, ?2, ?3, ?4, nullif(?5, 0), nullif(?6, 0), ?7, "
                    "?8, nullif(:result, ''), :arguments)",
    [TABLE_CONTEXTS] = "REPLACE INTO contexts VALUES (?1, ?2, ?3, :api)",
    [TABLE_QUEUES] =
        "REPLACE INTO queues VALUES (?1, ?2, nullif(?3, -1), nullif(?4, 0), " TEXT("device") ")",
    [TABLE_SOURCES] = "INSERT OR IGNORE INTO sources VALUES (?1, :text)",
    [TABLE_PROGRAMS] = "INSERT INTO programs VALUES (?1, nullif(?2, 0), nullif(?3, 0), :api, "
                       "nullif(:options, ''), nullif(:result, ''))",
    [TABLE_KERNELS] =
        "REPLACE INTO kernels VALUES (?1, nullif(?2, 0), ?3, nullif(?4, 0), :name, :api)",
    [TABLE_TRANSFERS] = "REPLACE INTO transfers (calls, bytes, unsized, direction) "
                        "VALUES (?1, ?2, ?3, :direction)",
    [TABLE_COMMANDS] = "INSERT INTO commands VALUES (?1, nullif(?2, 0), ?3, nullif(?4, -1), "
                       "nullif(?5, 0), nullif(?6, 0), nullif(:direction, ''), nullif(:global, ''), "
                       "nullif(:local, ''), nullif(:groups, ''))",
    [TABLE_UPPER_BOUNDS] = "INSERT OR IGNORE INTO timings VALUES (?1, ?2, ?3, 'upper-bound')",
    [TABLE_DEVICE_TIMES] = "REPLACE INTO timings VALUES (?1, ?2, ?3, 'device')",
    [TABLE_DEVICE_DURATIONS] = "INSERT INTO timings VALUES (?1, ?2, ?3, 'device') ON CONFLICT DO "
                               "UPDATE SET start_ns = max(end_ns - ?3 + ?2, 0), timing = 'device'",
    [TABLE_LEAKS] = "INSERT INTO leaks VALUES (?1, ?2, nullif(?3, 0), :type)",
    [TABLE_MOMENTS] = "INSERT INTO moments VALUES (?1, :text)",
    [TABLE_BUILDS] = "REPLACE INTO builds VALUES (:file, :role, " TEXT("version") ", :id)",
    [TABLE_LISTINGS] = "INSERT INTO listings VALUES (?1, :kernel, :line)",
    [TABLE_THREADS] = "REPLACE INTO threads VALUES (?1, ?2, :name)",
    [TABLE_RUNTIMES] = "REPLACE INTO runtimes VALUES (:api, " TEXT("version") ")",
    [TABLE_NOTES] = "REPLACE INTO notes VALUES (:code, :message)",
    [TABLE_FUNCTIONS] = "REPLACE INTO functions VALUES (?1, :name, " TEXT("module") ", :role)",
    [TABLE_STACKS] =
        "REPLACE INTO stacks VALUES (?1, nullif(?2, 0), ?3, nullif(?4, 0), " TEXT("file") ")",
    [TABLE_COUNTERS] = "REPLACE INTO counters VALUES (?1, ?2, :name)",
    [TABLE_SAMPLES] = "INSERT INTO samples VALUES (?1, ?2, ?3, ?4, ?5, nullif(?6, 0))",
    [TABLE_STALLS] = "INSERT INTO stalls VALUES (?1, ?2, ?3)",
    [TABLE_WAITS] =
        "INSERT INTO waits VALUES (?1, ?2, ?3, ?4, nullif(?5, 0), nullif(?6, 0), " TEXT("kind") ")",
    [TABLE_RIVALS] = "INSERT INTO rivals VALUES (?1, " TEXT("name") ")",
    [TABLE_CHECKUPS] =
        "INSERT INTO checkups VALUES (?1, ?2, nullif(?3, 0), ?4, nullif(?5, 0), " TEXT("kind") ")",
    [TABLE_GPU_READINGS] = "INSERT INTO gpu_readings VALUES (?1, ?2, :gpu, :figure)",
    [TABLE_END] = "REPLACE INTO info VALUES ('evidence_dropped', ?1)",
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

    for (Table table = 0; table < TABLE_COUNT && r >= 0; table++) {
        Insert *insert = &writer->inserts[table];

        r = check(writer, sqlite3_prepare_v2(writer->file.db, inserts[table], -1,
                                             &insert->statement, NULL));
        insert->values = sqlite3_bind_parameter_count(insert->statement);
        for (int i = 1; i <= insert->values; i++)
            insert->numbers += sqlite3_bind_parameter_name(insert->statement, i)[0] == '?';
    }

    /* Folding needs no file of its own, nor zeros in the pages that it frees. A log that a slow
     * reader has made grow shrinks again. */
    return execute(writer, "PRAGMA temp_store = MEMORY; PRAGMA secure_delete = OFF;"
                           "PRAGMA journal_size_limit = 8388608; BEGIN");
}

void writer_close(Writer *writer) {
    FOREACH_ARRAY (insert, writer->inserts, TABLE_COUNT)
        sqlite3_finalize(TAKE(insert->statement));
    FOREACH_ARRAY (prepared, writer->prepared, PREPARED_MAX)
        sqlite3_finalize(TAKE_AS(*prepared, (Prepared){}).statement);
    capture_file_close(&writer->file);
}

int writer_commit(Writer *writer) {
    return execute(writer, "COMMIT; BEGIN");
}

static void keep_note(Writer *writer, ReasonCode code, const char *message) {
    FOREACH_ARRAY (note, writer->notes, CAPTURE_NOTES_MAX)
        if (!note->code || note->code == code) {
            note->code = code;
            COPY_STRING(note->message, message);
            return;
        }
}

void writer_add(Writer *writer, const Row *row) {
    const Insert *insert = &writer->inserts[row->table];
    sqlite3_stmt *statement = insert->statement;
    const char *const *text = row->texts;

    if (writer->failure.code)
        return;
    if (writer->observer && writer->observer(writer->observer_data, row) < 0)
        reason_write(&writer->failure, REASON_OUT_OF_RESOURCES, 0, "%s", "");
    if (row->table == TABLE_NOTES)
        keep_note(writer, reason_from_name(text[0] ?: ""), text[1] ?: "");
    for (int i = 1; i <= insert->values; i++)
        if (i <= insert->numbers)
            sqlite3_bind_int64(statement, i, row->numbers[i - 1]);
        else
            sqlite3_bind_text(statement, i, *text++ ?: "", -1, SQLITE_STATIC);
    sqlite3_step(statement);
    check(writer, sqlite3_reset(statement));
    writer->rows++;
}

void writer_add_note(Writer *writer, const Reason *why) {
    writer_add(writer, &(Row){TABLE_NOTES, .texts = {reason_info(why->code)->name, why->message}});
}

sqlite3_stmt *writer_prepare(Writer *writer, const char *sql) {
    Prepared *prepared = writer->prepared;

    if (writer->failure.code)
        return NULL;
    while (prepared->sql && prepared->sql != sql)
        prepared++;
    assert(prepared < writer->prepared + PREPARED_MAX - 1);
    if (!TAKE_AS(prepared->sql, sql))
        check(writer, sqlite3_prepare_v2(writer->file.db, sql, -1, &prepared->statement, NULL));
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
    return (writer_run(writer, writer_prepare(writer, "PRAGMA page_count")) -
            writer_run(writer, writer_prepare(writer, "PRAGMA freelist_count"))) *
           writer_run(writer, writer_prepare(writer, "PRAGMA page_size"));
}

void writer_forget_vulkan_calls(Writer *writer) {
    execute(
        writer,
        "DELETE FROM calls WHERE function IN (SELECT id FROM api_functions WHERE api = 'vulkan');"
        "DELETE FROM minutes WHERE kind IN ('" MINUTES_CALLS "', '" MINUTES_ERRORS "') AND "
        "subject IN (SELECT id FROM api_functions WHERE api = 'vulkan');"
        "DELETE FROM timings WHERE call NOT IN (SELECT id FROM calls);"
        "DELETE FROM queues WHERE context IN (SELECT id FROM contexts WHERE api = 'vulkan');"
        "DELETE FROM contexts WHERE api = 'vulkan';"
        "DELETE FROM programs WHERE api = 'vulkan';"
        "DELETE FROM api_functions WHERE api = 'vulkan'");
}

void writer_set_text(Writer *writer, const char *key, const char *value) {
    if (!writer->failure.code)
        check(writer, capture_file_set_text(&writer->file, key, value));
}

void writer_set_number(Writer *writer, const char *key, int64_t value) {
    if (!writer->failure.code)
        check(writer, capture_file_set_number(&writer->file, key, value));
}
