/* SPDX-License-Identifier: MIT */
#include "tests/fuzz/tables.h"

#include "daemon/common/capture/file.h"
#include "daemon/common/capture/schema.h"
#include "daemon/common/clock.h"
#include "tests/fuzz/fuzz.h"

static int execute_row(void *db, int count, char **cells, char **names) {
    return sqlite3_exec(db, cells[0], NULL, NULL, NULL);
}

/* The database is kept until the process ends. */
static sqlite3 *make_empty_capture(void) {
    _cleanup_(sqlite3_closep) sqlite3 *strict = NULL;
    sqlite3 *db;
    char setup[128];

    FORMAT(setup, "PRAGMA page_size = 512; PRAGMA application_id = %d; PRAGMA user_version = %d",
           CAPTURE_APPLICATION_ID, CAPTURE_FORMAT_VERSION);
    REQUIRE(sqlite3_open(":memory:", &db) == SQLITE_OK &&
            sqlite3_exec(db, setup, NULL, NULL, NULL) == SQLITE_OK);
    REQUIRE(sqlite3_open(":memory:", &strict) == SQLITE_OK && schema_create(strict) == SQLITE_OK);
    REQUIRE(sqlite3_exec(strict,
                         "SELECT format('CREATE TABLE %s (%s)', t.name, (SELECT group_concat(name) "
                         "FROM pragma_table_info(t.name))) FROM sqlite_schema AS t "
                         "WHERE type = 'table'",
                         execute_row, db, NULL) == SQLITE_OK);
    return db;
}

/* Returns NULL if there is no such table. */
static sqlite3_stmt *prepare_insert(sqlite3 *db, const char *table) {
    _cleanup_(sqlite3_freep) char *select = sqlite3_mprintf("SELECT * FROM \"%w\"", table);
    _cleanup_(sqlite3_finalizep) sqlite3_stmt *columns = NULL;
    sqlite3_stmt *insert = NULL;
    char parameters[256] = "";

    if (sqlite3_prepare_v2(db, select, -1, &columns, NULL) != SQLITE_OK)
        return NULL;
    for (int i = 0; i < sqlite3_column_count(columns); i++)
        text_list_add(parameters, sizeof(parameters), "?");

    _cleanup_(sqlite3_freep) char *sql =
        sqlite3_mprintf("INSERT INTO \"%w\" VALUES (%s)", table, parameters);
    sqlite3_prepare_v2(db, sql, -1, &insert, NULL);
    return insert;
}

static void bind_cell(sqlite3_stmt *insert, int column, const char *cell) {
    char *end, *fraction_end;
    uint64_t number = strtoll(cell + (cell[0] == '^'), &end, 10);
    double fraction = strtod(cell, &fraction_end);

    if (!cell[0])
        sqlite3_bind_null(insert, column);
    else if (cell[0] == '^')
        sqlite3_bind_int64(insert, column, (int64_t)((UINT64_C(1) << number % 64) - 1));
    else if (!*end || strcmp(end, "m") == 0)
        sqlite3_bind_int64(insert, column, (int64_t)(number * (*end ? NS_PER_MS : 1)));
    else if (!*fraction_end)
        sqlite3_bind_double(insert, column, fraction);
    else
        sqlite3_bind_text(insert, column, cell, -1, SQLITE_STATIC);
}

static void add_rows(sqlite3 *db, char *text) {
    _cleanup_(sqlite3_finalizep) sqlite3_stmt *insert = NULL;

    for (char *line; (line = strsep(&text, "\n"));)
        if (*line == '[') {
            line++;
            sqlite3_finalize(TAKE_AS(insert, prepare_insert(db, strsep(&line, "]"))));
        } else if (*line && insert) {
            for (int column = 1; column <= sqlite3_bind_parameter_count(insert); column++)
                bind_cell(insert, column, strsep(&line, "|") ?: "");
            sqlite3_step(insert);
            REQUIRE(sqlite3_reset(insert) == SQLITE_OK);
        }
}

void tables_write(const char *path, const uint8_t *text, size_t size) {
    static sqlite3 *empty;
    _cleanup_(freep) char *copy = strndup((const char *)text, size);
    _cleanup_(sqlite3_closep) sqlite3 *db = NULL;
    sqlite3_int64 bytes;

    empty = empty ?: make_empty_capture();
    unsigned char *pages = sqlite3_serialize(empty, "main", &bytes, 0);
    REQUIRE(pages && sqlite3_open(":memory:", &db) == SQLITE_OK &&
            sqlite3_deserialize(db, "main", pages, bytes, bytes,
                                SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE) ==
                SQLITE_OK);

    REQUIRE(sqlite3_exec(db, "BEGIN", NULL, NULL, NULL) == SQLITE_OK);
    add_rows(db, copy);
    REQUIRE(sqlite3_exec(db, "COMMIT", NULL, NULL, NULL) == SQLITE_OK);
    REQUIRE((pages = sqlite3_serialize(db, "main", &bytes, SQLITE_SERIALIZE_NOCOPY)));
    fuzz_write_file(path, pages, bytes);
}
