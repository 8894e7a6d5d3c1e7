/* SPDX-License-Identifier: MIT */
/* The SQL that follows from the schema in include/capture-schema.h, and the keys of the table
 * `info`, which the writer and the reader share. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

#include "include/rows.h"

/* These return an SQLite result. The first turns an empty database into an empty capture, and the
 * second replaces a table with an empty one that has all of today's columns. */
int schema_create(sqlite3 *db);
int schema_renew_table(sqlite3 *db, Table table);
int schema_prepare_insert(sqlite3 *db, Table table, sqlite3_stmt **insert);

/* Binds @row to its table's statement. The row's texts must last until that has run. */
void schema_bind(sqlite3_stmt *insert, const Row *row);

/* An InfoField ties a key to the member of a struct, which is an int64_t or an array of char. */
typedef struct InfoField {
    const char *key;
    size_t offset, text_size; /* the size is 0 for a number */
    bool is_nonzero;          /* 0 means that the number is unknown */
} InfoField;

#define INFO_FIELD(type, key, member) \
    key, offsetof(type, member), _Generic(((type *)0)->member, int64_t : 0, char * : sizeof(((type *)0)->member))

/* The fields of a CaptureInfo, up to one without a key. */
extern const InfoField capture_info_fields[];
