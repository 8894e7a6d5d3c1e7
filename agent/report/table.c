/* SPDX-License-Identifier: MIT */
#include "agent/report/table.h"

#include <err.h>
#include <stdarg.h>
#include <string.h>

#include "agent/report/style.h"
#include "daemon/common/text.h"

void table_add(TextTable *table, const char *format, ...) {
    size_t count = table->count;
    char **whole = ARRAY_APPEND(table->wholes, count);
    char **cell = ARRAY_APPEND(table->cells, table->count);
    va_list arguments;

    va_start(arguments, format);
    if (!whole || !cell || vasprintf(cell, format, arguments) < 0)
        err(EXIT_FAILURE, "cannot make a table");
    va_end(arguments);
}

void table_add_name(TextTable *table, const char *name, size_t size) {
    char cut[size];

    text_escape(cut, size, name);

    bool is_cut = strlen(cut) < strlen(name);
    table_add(table, "%s%s", cut[0] ? cut : "-", is_cut ? "…" : "");
    if (is_cut)
        table->wholes[table->count - 1] = strdup(name);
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
    int widths[columns], owed = table->indent;

    memset(widths, 0, sizeof(widths));
    for (size_t i = 0; i < table->count; i++)
        widths[i % columns] = MAX(widths[i % columns], text_width(table->cells[i]));

    /* Padding is written only once text follows it, so that no line ends in spaces. */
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
    for (size_t i = 0; i < table->count; i++) {
        free(table->cells[i]);
        free(table->wholes[i]);
    }
    free(table->cells);
    free(table->wholes);
}
