/* SPDX-License-Identifier: MIT */
/* Reads a driver's files without loading the driver: its library, and the manifest by which it
 * announces itself to the Vulkan or OpenCL loader. */
#pragma once

#include <cjson/cJSON.h>

typedef enum LibraryKind {
    LIBRARY_MISSING,
    LIBRARY_32_BIT,
    LIBRARY_64_BIT,
} LibraryKind;

/* Sets "version", "date" and "library" in @driver. @name is an absolute path, or a glob pattern
 * (with braces) to look for in the library directories. */
LibraryKind library_describe(cJSON *driver, const char *name);

/* Adds the path of each manifest as a key to the object @found, once even if several paths lead to
 * it. @places is separated by colons. Each place, with @folder appended, is a manifest or a
 * directory of manifests whose names end in @suffix. */
void manifests_find(cJSON *found, const char *places, const char *folder, const char *suffix);

/* Returns the contents of a JSON manifest for the caller to delete, or NULL. */
cJSON *manifest_parse(const char *path);

/* Returns the value of an environment variable, or @otherwise if it is unset or empty. */
const char *getenv_or(const char *variable, const char *otherwise);
