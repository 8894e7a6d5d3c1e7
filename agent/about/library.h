/* SPDX-License-Identifier: MIT */
/* What a driver's file tells without being loaded. */
#pragma once

#include <cjson/cJSON.h>

typedef enum LibraryKind {
    LIBRARY_MISSING,
    LIBRARY_32_BIT,
    LIBRARY_64_BIT,
} LibraryKind;

/* Sets "version", "date" and "library" of @driver. @name is an absolute path, or a glob pattern
 * with braces for the directories where libraries lie. */
LibraryKind library_describe(cJSON *driver, const char *name);
