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

/* Sets "version", "date" and "library" of @driver. @name is an absolute path, or a glob pattern
 * with braces for the directories where libraries lie. */
LibraryKind library_describe(cJSON *driver, const char *name);

/* Adds to the object @found a key for each manifest, once however many ways lead to it. @places is
 * separated by colons. Each, with @folder after it, is a file or a directory of files that end in
 * @suffix. */
void manifests_find(cJSON *found, const char *places, const char *folder, const char *suffix);

/* The contents of a manifest in JSON, for the caller to delete, or NULL. */
cJSON *manifest_parse(const char *path);

/* The value of an environment variable, or @otherwise if it is unset or empty. */
const char *getenv_or(const char *variable, const char *otherwise);
