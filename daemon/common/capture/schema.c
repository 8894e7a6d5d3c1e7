/* SPDX-License-Identifier: MIT */
#include "daemon/common/capture/schema.h"

#include "daemon/common/capture/file.h"

#define FIELD(key, member) INFO_FIELD(CaptureInfo, key, member)
const InfoField capture_info_fields[] = {
    {FIELD("id", id)},
    {FIELD("run", run)},
    {FIELD("continues", continues)},
    {FIELD("name", name)},
    {FIELD("title", title)},
    {FIELD("project", project)},
    {FIELD("executable", executable)},
    {FIELD("program_path", origin.program_path)},
    {FIELD("steam_app_id", origin.steam_app_id), .is_nonzero = true},
    {FIELD("flatpak_id", origin.flatpak_id)},
    {FIELD("counted_before", counted_before)},
    {FIELD("start_ns", start_ns)},
    {FIELD("start_unix_ns", start_unix_ns)},
    {FIELD("machine.os", machine.os)},
    {FIELD("machine.kernel", machine.linux_release)},
    {FIELD("machine.cpu", machine.cpu)},
    {FIELD("machine.cpus", machine.cpus), .is_nonzero = true},
    {FIELD("machine.memory_mb", machine.memory_mb), .is_nonzero = true},
    {FIELD("machine.gpus", machine.gpus)},
    {},
};

static void append_table(sqlite3_str *sql, const TableInfo *table) {
    static const char *const types[] = {
        [TYPE_INTEGER] = "INTEGER NOT NULL",
        [TYPE_NONZERO] = "INTEGER",
        [TYPE_OPTIONAL] = "INTEGER",
        [TYPE_REAL] = "REAL",
        [TYPE_ANY] = "ANY",
        [TYPE_TEXT] = "TEXT NOT NULL",
        [TYPE_NONEMPTY] = "TEXT",
        [TYPE_NULLABLE] = "TEXT",
    };

    sqlite3_str_appendf(sql, "CREATE TABLE %s (", table->name);
    FOREACH_COLUMN (column, table)
        sqlite3_str_appendf(sql, "%s\n    %s %s%s%s", column == table->columns ? "" : ",",
                            column->name, types[column->type], column->constraint[0] ? " " : "",
                            column->constraint);
    if (table->key)
        sqlite3_str_appendf(sql, ",\n    PRIMARY KEY (%s)", table->key);
    sqlite3_str_appendf(sql, "\n) STRICT%s;", table->key ? ", WITHOUT ROWID" : "");
    if (table->index)
        sqlite3_str_appendf(sql, "CREATE INDEX %s_by_%s ON %s (%s);", table->name, table->index,
                            table->name, table->index);
}

static int execute(sqlite3 *db, sqlite3_str *sql) {
    _cleanup_(sqlite3_freep) char *text = sqlite3_str_finish(sql);

    return text ? sqlite3_exec(db, text, NULL, NULL, NULL) : SQLITE_NOMEM;
}

int schema_create(sqlite3 *db) {
    sqlite3_str *sql = sqlite3_str_new(db);

    sqlite3_str_appendf(sql, "PRAGMA application_id = %d; PRAGMA user_version = %d;",
                        CAPTURE_APPLICATION_ID, CAPTURE_FORMAT_VERSION);
    FOREACH_ARRAY (table, table_infos, TABLE_COUNT)
        if (!table->statement)
            append_table(sql, table);
    return execute(db, sql);
}

int schema_renew_table(sqlite3 *db, Table table) {
    sqlite3_str *sql = sqlite3_str_new(db);

    sqlite3_str_appendf(sql, "DROP TABLE IF EXISTS %s;", table_infos[table].name);
    append_table(sql, &table_infos[table]);
    return execute(db, sql);
}

int schema_prepare_insert(sqlite3 *db, Table table, sqlite3_stmt **insert) {
    const TableInfo *info = &table_infos[table];

    if (info->statement)
        return sqlite3_prepare_v2(db, info->statement, -1, insert, NULL);

    sqlite3_str *sql = sqlite3_str_new(db);
    sqlite3_str_appendf(sql, "%s INTO %s VALUES (", info->verb ?: "INSERT", info->name);
    FOREACH_COLUMN (column, info)
        sqlite3_str_appendall(sql, column[1].name ? "?, " : "?)");
    if (info->on_conflict)
        sqlite3_str_appendf(sql, " ON CONFLICT DO UPDATE SET %s", info->on_conflict);

    _cleanup_(sqlite3_freep) char *text = sqlite3_str_finish(sql);
    return text ? sqlite3_prepare_v2(db, text, -1, insert, NULL) : SQLITE_NOMEM;
}

/* SQLite binds NULL for a null pointer to text, and for NAN. */
static int bind_cell(sqlite3_stmt *insert, int at, ColumnType type, Cell cell) {
    switch (type) {
    case TYPE_INTEGER:
        return sqlite3_bind_int64(insert, at, cell.number);
    case TYPE_NONZERO:
    case TYPE_OPTIONAL:
        if (!cell.number)
            return sqlite3_bind_null(insert, at);
        return sqlite3_bind_int64(
            insert, at, type == TYPE_OPTIONAL ? optional_get(cell.optional) : cell.number);
    case TYPE_REAL:
        return sqlite3_bind_double(insert, at, cell.real);
    case TYPE_ANY:
        if (cell.value && !cell.value->text)
            return sqlite3_bind_int64(insert, at, cell.value->number);
        return sqlite3_bind_text(insert, at, cell.value ? cell.value->text : NULL, -1,
                                 SQLITE_STATIC);
    default:
        if (type == TYPE_NONEMPTY && cell.text && !cell.text[0])
            return sqlite3_bind_null(insert, at);
        return sqlite3_bind_text(insert, at,
                                 cell.text
                                     ?: type == TYPE_TEXT ? ""
                                                          : NULL,
                                 -1, SQLITE_STATIC);
    }
}

void schema_bind(sqlite3_stmt *insert, const Row *row) {
    const TableColumn *columns = table_infos[row->table].columns;

    for (int i = 0; columns[i].name; i++)
        bind_cell(insert, i + 1, columns[i].type, row->cells[i]);
}
