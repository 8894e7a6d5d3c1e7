/* SPDX-License-Identifier: MIT */
/* The rows of a capture's tables as C structs, made from capture-schema.h. A row is written by
 * column name, and a column that is left out is NULL wherever the table allows that:
 *
 *     writer_add(writer, ROW(usage, .time_ns = now_ns, .cpu_ns = cpu_ns));
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "include/frame-figures.h"

/* A helper's text is cut to this size, with its NUL. */
#define ROW_TEXT_SIZE 512

typedef enum ColumnType {
    TYPE_INTEGER,  /* never NULL */
    TYPE_NONZERO,  /* an integer, where 0 is stored as NULL */
    TYPE_OPTIONAL, /* an integer that can be 0 as well as NULL */
    TYPE_REAL,     /* NAN is stored as NULL */
    TYPE_ANY,      /* a pointer to a Value, or NULL */
    TYPE_TEXT,     /* never NULL: a null pointer is stored as the empty text */
    TYPE_NONEMPTY, /* a text, where the empty text is stored as NULL */
    TYPE_NULLABLE, /* a text that can be empty as well as NULL */
} ColumnType;

/* An Optional is a number that is not negative, or else unknown. Zeroed memory is unknown. */
typedef struct Optional {
    uint64_t plus_one;
} Optional;

/* Any negative @value gives the unknown Optional, and optional_get() gives -1 for that. */
static inline Optional optional(int64_t value) {
    return (Optional){value < 0 ? 0 : (uint64_t)value + 1};
}

static inline int64_t optional_get(Optional value) {
    return (int64_t)(value.plus_one - 1);
}

/* A Value is its text if it has one, and otherwise its number. */
typedef struct Value {
    int64_t number;
    const char *text;
} Value;

#define MEMBER_INTEGER int64_t
#define MEMBER_NONZERO int64_t
#define MEMBER_OPTIONAL Optional
#define MEMBER_REAL double
#define MEMBER_ANY const Value *
#define MEMBER_TEXT const char *
#define MEMBER_NONEMPTY const char *
#define MEMBER_NULLABLE const char *

/* All of those types have one size, so that generic code can walk a row as an array of cells. */
typedef union Cell {
    int64_t number;
    Optional optional;
    double real;
    const Value *value;
    const char *text;
} Cell;

typedef enum Table {
#define TABLE(name, ...) TABLE_##name,
#include "include/capture-schema.h"
    TABLE_COUNT,
} Table;

#define ROW_COLUMNS_MAX 16

typedef struct Row {
    Table table;
    union {
        Cell cells[ROW_COLUMNS_MAX];
#define TABLE(name, options, ...) \
    struct {                      \
        __VA_ARGS__               \
    } name;
#define COLUMN(name, type, ...) MEMBER_##type name;
#include "include/capture-schema.h"
    };
} Row;

_Static_assert(sizeof(Row) == offsetof(Row, cells[ROW_COLUMNS_MAX]), "A table is too wide");

#define ROW(name, ...) (&(Row){TABLE_##name, .name = {__VA_ARGS__}})

/* Sets a stored figure in a row of `frame_values`. A negative value leaves it unknown. */
static inline void row_set_figure(Row *row, FrameFigure figure, int64_t value) {
#define SET_FIGURE(name, key, column, ...) \
    if (figure == FRAME_FIGURE_##name)     \
        row->frame_values.column = optional(value);
    STORED_FRAME_FIGURES(SET_FIGURE)
}

/* The recorder writes any row. These helpers may send it rows of the tables that name them. */
typedef enum Sender {
    SENDER_UNWINDER = 1 << 0,
    SENDER_GPU = 1 << 1,
    SENDER_MACHINE = 1 << 2,
} Sender;

typedef struct TableColumn {
    const char *name;
    ColumnType type;
    const char *constraint;
} TableColumn;

/* Every member but the first two is optional. A table that has senders must accept any row, so
 * that no helper can make the recorder fail, and can have no column of the type ANY. */
typedef struct TableInfo {
    const char *name;
    TableColumn columns[ROW_COLUMNS_MAX + 1]; /* up to the first without a name */
    unsigned senders;
    const char *key;         /* the primary key of a table without rowids */
    const char *index;       /* a column that has an index */
    const char *verb;        /* stands in place of INSERT */
    const char *on_conflict; /* the assignments that merge a row into the one with its key */

    /* An entry with a statement is no table, but a way of adding rows to one. The statement's
     * parameters are the entry's columns, in their order. */
    const char *statement;
    const char *before; /* runs ahead of the statement, with the same parameters */
} TableInfo;

extern const TableInfo table_infos[TABLE_COUNT];

#define FOREACH_COLUMN(column, info) \
    for (const TableColumn *column = (info)->columns; column->name; column++)
