/* SPDX-License-Identifier: MIT */
/*
 * Reads settings from an INI file into a structure, as a table of keys directs. People edit these
 * files by hand, so an error names the line and what was expected there.
 */
#pragma once

#include <stddef.h>

#include "daemon/common/reason.h"

#define INI_FILE_LINE_SIZE 200

typedef struct ValueType {
    bool (*parse)(const char *text, void *value);
    const char *expected;
    bool is_list; /* parse() gets the raw value, with its quotes and comments */
} ValueType;

/* The types for an _Atomic bool, and for a number of bytes in an _Atomic uint64_t. */
extern const ValueType ini_boolean, ini_size;

typedef struct IniKey {
    const char *section, *key;
    const ValueType *type;
    size_t offset;
} IniKey;

/*
 * Sets those members of @object that the file mentions. An empty entry ends @keys. A missing file
 * is an error only if it is @required.
 */
int ini_file_read(const char *path, bool required, const IniKey *keys, void *object, Reason *why);
