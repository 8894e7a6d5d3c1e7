/* SPDX-License-Identifier: MIT */
/* Text in aligned columns. */
#pragma once

#include "daemon/common/macros.h"

typedef struct TextTable {
    const char *alignments; /* a letter per column: l or r */
    char **cells;
    size_t count;
    int indent;
    char **wholes; /* for each cell: all of a name that was cut short, or NULL */
} TextTable;

/* Adds the next cell. Text must have been escaped. */
void table_add(TextTable *table, const char *format, ...) _printf_(2);

/* Adds a name, cut short if it has @size bytes or more; or "-" for an empty one. */
void table_add_name(TextTable *table, const char *name, size_t size);

/* Adds a row from cells with a space between them. */
void table_add_heading(TextTable *table, const char *heading);

void table_write(const TextTable *table, FILE *out);
void table_clear(TextTable *table);

/* For whoever shows tables. The first row is the heading. */
typedef void TableHandler(void *data, const char *title, const TextTable *table);

/* The one for a FILE. */
TableHandler table_write_titled;
