/* SPDX-License-Identifier: MIT */
#include "agent/export/table.h"

#include <err.h>
#include <stdarg.h>
#include <string.h>

#include "agent/export/style.h"
#include "daemon/common/text.h"

#define COLUMNS_MAX 16

void table_add(TextTable *table, const char *format, ...) {
    char **cell = ARRAY_APPEND(table->cells, table->count);
    va_list arguments;

    va_start(arguments, format);
    if (!cell || vasprintf(cell, format, arguments) < 0)
        err(EXIT_FAILURE, "cannot make a table");
    va_end(arguments);
}

void table_add_heading(TextTable *table, const char *heading) {
    while (*heading) {
        int length = (int)strcspn(heading, " ");

        table_add(table, "%.*s", length, heading);
        heading += length + (heading[length] == ' ');
    }
}

void table_write(const TextTable *table, FILE *out) {
    size_t columns = strlen(table->alignments);
    int widths[COLUMNS_MAX] = {}, owed = table->indent;

    for (size_t i = 0; i < table->count; i++)
        widths[i % columns] = MAX(widths[i % columns], text_width(table->cells[i]));

    /* Spaces are written only when text follows them. */
    for (size_t i = 0; i < table->count; i++) {
        size_t column = i % columns;
        int padding = widths[column] - text_width(table->cells[i]);
        int before = table->alignments[column] == 'r' ? padding : 0;

        owed += before;
        if (table->cells[i][0])
            fprintf(out, "%*s%s", TAKE_AS(owed, 0), "", table->cells[i]);
        owed += padding - before + 2;
        if (column + 1 == columns) {
            fputc('\n', out);
            owed = table->indent;
        }
    }
}

void table_write_titled(void *out, const char *title, const TextTable *table) {
    TextTable indented = *table;

    indented.indent = 2;
    style_print(out, STYLE_HEADING, "\n%s\n", title);
    table_write(&indented, out);
}

void table_clear(TextTable *table) {
    FOREACH_ARRAY (cell, table->cells, table->count)
        free(*cell);
    free(table->cells);
}
