/* SPDX-License-Identifier: MIT */
/* The small files by which drivers and layers announce themselves to a loader. */
#pragma once

#include <cjson/cJSON.h>

/* Adds to the object @found a key for each manifest, once however many ways lead to it. @places is
 * separated by colons. Each, with @folder after it, is a file or a directory of files that end in
 * @suffix. */
void manifests_find(cJSON *found, const char *places, const char *folder, const char *suffix);

/* The contents of a manifest in JSON, for the caller to delete, or NULL. */
cJSON *manifest_parse(const char *path);

/* The value of an environment variable, or @otherwise if it is unset or empty. */
const char *manifests_setting(const char *variable, const char *otherwise);
