/* SPDX-License-Identifier: MIT */
/* Settings in an INI file that people edit. */
#pragma once

#include <stddef.h>

#include "daemon/common/reason.h"

#define INI_FILE_LINE_SIZE 200

typedef struct ValueType {
    bool (*parse)(const char *text, void *value);
    const char *expected;
    bool is_list; /* it sees to its own quotes and comments */
} ValueType;

/* For an _Atomic bool, and for bytes in an _Atomic uint64_t. */
extern const ValueType ini_boolean, ini_size;

typedef struct IniKey {
    const char *section, *key;
    const ValueType *type;
    size_t offset;
} IniKey;

/* Sets the members of @object that the file has. @keys ends in an empty one. A missing file is a
 * mistake only if it is @required. */
int ini_file_read(const char *path, bool required, const IniKey *keys, void *object, Reason *why);
