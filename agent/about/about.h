/* SPDX-License-Identifier: MIT */
/* The system report describes the machine, its GPUs and their drivers, for `gfxmon about` and the
 * window. It needs neither root nor a daemon, and contains no serial number or host name. */
#pragma once

#include <cjson/cJSON.h>
#include <stdbool.h>

/* Returns the report for the caller to delete, or NULL if memory runs out. Its strings are escaped.
 * Drivers are queried in child processes, and each one that hangs costs 10 s. */
cJSON *about_collect(void);

/* Puts the report into words: [{title, is_list, rows: [{label, text, below: [text]}]}]. */
cJSON *about_outline(const cJSON *about);

/* Returns the outline as text for the caller to free, or NULL. People paste it into bug reports, so
 * it contains user names and homes only if @with_names is set. */
char *about_text(const cJSON *about, bool with_names);
