/* SPDX-License-Identifier: MIT */
/* The system report. It needs no root and no daemon, and holds no serial number or host name. */
#pragma once

#include <cjson/cJSON.h>
#include <stdbool.h>

/* The report that docs/about.md describes, for the caller to delete; NULL if memory runs out. Its
 * strings are escaped. It forks, and waits 10 s for each driver that hangs. */
cJSON *about_collect(void);

/* What about_collect() gave, in words: [{title, is_list, rows: [{label, text, below: [text]}]}]. */
cJSON *about_outline(const cJSON *about);

/* The same as text, for the caller to free; or NULL. People paste it into bug reports, so it has
 * user names and homes only @with_names. */
char *about_text(const cJSON *about, bool with_names);
