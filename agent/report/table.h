/* SPDX-License-Identifier: MIT */
/* A TextTable collects cells row by row. A terminal gets it in aligned columns, and the HTML page
 * and the window lay out the same cells in their own ways. */
#pragma once

#include "daemon/common/macros.h"

typedef struct TextTable {
    const char *alignments; /* a letter per column: l or r */
    char **cells;
    size_t count;
    int indent;
    char **wholes; /* for each cell, the whole of a name that was cut short, or NULL */
} TextTable;

/* Adds the next cell. Its text must have been escaped. */
void table_add(TextTable *table, const char *format, ...) _printf_(2);

/* Adds a name, cut short if it has @size bytes or more. An empty name becomes "-". */
void table_add_name(TextTable *table, const char *name, size_t size);

/* Adds a cell for each word of @heading. */
void table_add_heading(TextTable *table, const char *heading);

void table_write(const TextTable *table, FILE *out);
void table_clear(TextTable *table);

/* A handler shows a table, whose first row is its heading. */
typedef void TableHandler(void *data, const char *title, const TextTable *table);

/* This handler writes to the FILE that is its data. */
TableHandler table_write_titled;
