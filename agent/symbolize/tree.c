/* SPDX-License-Identifier: MIT */
#include "agent/symbolize/tree.h"

#include "agent/capture/reader.h"
#include "daemon/common/binary/memory.h"
#include "daemon/common/capture/schema.h"

#define MISSING_ROW "a stack, a function or a module is missing"

typedef struct IdMap {
    const uint32_t *ids;
    size_t count;
} IdMap;

static const char *copy_text(const Reader *reader, int column) {
    const char *text = reader_raw_text(reader, column);

    return text[0] ? must(strdup(text)) : "";
}

static uint32_t id_below(Reader *reader, int column, size_t limit) {
    int64_t id = reader_number(reader, column);

    if ((uint64_t)id < limit)
        return id;
    reader->problem = MISSING_ROW;
    return 0;
}

/* Appends the row, whose first column must be the next id. */
#define ADD_ROW(reader, array, count, ...)                      \
    do {                                                        \
        typeof(*(array)) row = {__VA_ARGS__};                   \
        if ((uint64_t)reader_number(reader, 0) != (count))      \
            (reader)->problem = MISSING_ROW;                    \
        *(typeof(array))must(ARRAY_APPEND(array, count)) = row; \
    } while (0)

static void on_module(Reader *reader) {
    StackTree *tree = reader->data;

    ADD_ROW(reader, tree->modules, tree->module_count, copy_text(reader, 1), copy_text(reader, 2),
            copy_text(reader, 3), reader_number(reader, 4));
}

static void on_function(Reader *reader) {
    StackTree *tree = reader->data;

    ADD_ROW(reader, tree->functions, tree->function_count, copy_text(reader, 1),
            copy_text(reader, 2),
            name_find(code_role_names, CODE_ROLES, reader_raw_text(reader, 3), CODE_SYSTEM));
}

static void on_call(Reader *reader) {
    StackTree *tree = reader->data;

    ADD_ROW(reader, tree->calls, tree->call_count, id_below(reader, 1, tree->call_count),
            id_below(reader, 2, tree->function_count), id_below(reader, 3, tree->module_count),
            (int)reader_number(reader, 4), copy_text(reader, 5),
            optional(sqlite3_column_int64(reader->row, 6)), reader_number(reader, 7));
}

bool tree_lacks_name(const TreeFunction *function) {
    size_t length = strlen(function->module);

    return length && strncmp(function->name, function->module, length) == 0 &&
           strncmp(function->name + length, "+0x", strlen("+0x")) == 0;
}

Optional tree_find_start(const StackTree *tree, const TreeCall *call) {
    const TreeFunction *function = &tree->functions[call->function];

    return optional(tree_lacks_name(function) ? strtoll(strrchr(function->name, '+') + 1, NULL, 16)
                                              : -1);
}

static int compare_locations(const void *a, const void *b) {
    return COMPARE(((const Location *)a)->address, ((const Location *)b)->address);
}

const Location *tree_find_location(const TreeModule *module, Optional address) {
    const Location *found =
        module->locations ? bsearch(&(Location){optional_get(address)}, module->locations,
                                    module->location_count, sizeof(Location), compare_locations)
                          : NULL;

    return found && found->count ? found : NULL;
}

static void add_location(TreeModule *module, Optional address) {
    if (optional_get(address) >= 0)
        *(Location *)must(ARRAY_APPEND(module->locations, module->location_count)) =
            (Location){optional_get(address)};
}

static void list_locations(StackTree *tree) {
    FOREACH_ARRAY (call, tree->calls, tree->call_count) {
        TreeModule *module = &tree->modules[call->module];

        module->has_inlined |= call->is_inlined;
        module->lacks_names |= tree_lacks_name(&tree->functions[call->function]);
        if (!call->module || call->is_inlined)
            continue;
        module->is_own |= tree->functions[call->function].role == CODE_OWN;
        module->is_driver |= tree->functions[call->function].role == CODE_DRIVER;
        add_location(module, call->address);
        add_location(module, tree_find_start(tree, call));
    }

    FOREACH_ARRAY (module, tree->modules, tree->module_count) {
        size_t count = TAKE_AS(module->location_count, 0);

        if (count)
            qsort(module->locations, count, sizeof(Location), compare_locations);
        FOREACH_ARRAY (location, module->locations, count)
            if (!module->location_count || location->address != location[-1].address)
                module->locations[module->location_count++] = *location;
    }
}

int tree_read(StackTree *tree, const char *path, Reason *why) {
    static const Query queries[] = {
        {"SELECT id, file, build_id, pdb, format IS 'pe' FROM modules ORDER BY id", on_module},
        {"SELECT id, name, module, role FROM functions ORDER BY id", on_function},
        {"SELECT id, caller, function, module, line, file, ifnull(address, -1), inlined "
         "FROM stacks ORDER BY id",
         on_call},
    };

    *tree = (StackTree){};
    *(TreeModule *)must(ARRAY_APPEND(tree->modules, tree->module_count)) = (TreeModule){"", "", ""};
    *(TreeFunction *)must(ARRAY_APPEND(tree->functions, tree->function_count)) =
        (TreeFunction){"[unknown]", "", CODE_CUT};
    *(TreeCall *)must(ARRAY_APPEND(tree->calls, tree->call_count)) = (TreeCall){.file = ""};
    FOREACH_ARRAY (query, queries, COUNT_OF(queries))
        if (capture_query(path, query->sql, query->handler, tree, why) < 0)
            return -ECANCELED;
    list_locations(tree);
    return 0;
}

static void new_stack(sqlite3_context *context, int count, sqlite3_value **values) {
    const IdMap *map = sqlite3_user_data(context);
    uint64_t id = sqlite3_value_int64(values[0]);

    if (id < map->count)
        sqlite3_result_int64(context, map->ids[id]);
    else
        sqlite3_result_error(context, MISSING_ROW, -1);
}

/* The schema says which columns refer to stacks. An older capture may lack some of them. */
static void renumber_references(Writer *writer, const TableInfo *table) {
    FOREACH_COLUMN (column, table) {
        if (!text_ends_with(column->constraint, "REFERENCES stacks") ||
            sqlite3_table_column_metadata(writer->file.db, "main", table->name, column->name, NULL,
                                          NULL, NULL, NULL, NULL) != SQLITE_OK)
            continue;

        _cleanup_(sqlite3_freep) char *sql =
            must(sqlite3_mprintf("UPDATE %s SET %s = new_stack(%s) WHERE %s NOT NULL", table->name,
                                 column->name, column->name, column->name));
        writer_execute(writer, sql);
    }
}

void tree_write(const StackTree *tree, const uint32_t *stack_ids, size_t id_count, Writer *writer) {
    IdMap map = {stack_ids, id_count};

    writer_renew_table(writer, TABLE_stacks);
    writer_renew_table(writer, TABLE_functions);
    sqlite3_create_function(writer->file.db, "new_stack", 1, SQLITE_UTF8, &map, new_stack, NULL,
                            NULL);
    FOREACH_ARRAY (table, table_infos, TABLE_COUNT)
        renumber_references(writer, table);

    FOREACH_ARRAY (function, tree->functions + 1, tree->function_count - 1)
        writer_add(writer,
                   ROW(functions, .id = function - tree->functions, .name = function->name,
                       .module = function->module, .role = code_role_names[function->role]));
    FOREACH_ARRAY (call, tree->calls + 1, tree->call_count - 1)
        writer_add(writer, ROW(stacks, .id = call - tree->calls, .caller = call->caller,
                               .function = call->function, .line = call->line, .file = call->file,
                               .module = call->module, .address = call->address,
                               .inlined = call->is_inlined));
}
