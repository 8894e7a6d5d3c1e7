/* SPDX-License-Identifier: MIT */
/* A fact is a member of the system report: escaped text, or null if it is unknown. All these
 * functions accept a NULL object, which is what cJSON returns when memory runs out. */
#pragma once

#include <string.h>

#include "daemon/common/json.h"

/* Takes ownership of @value. If the key exists, the member keeps its position. */
void fact_put(cJSON *object, const char *key, cJSON *value);

/* NULL or blank @text is stored as null. */
void fact_set(cJSON *object, const char *key, const char *text);
void fact_format(cJSON *object, const char *key, const char *format, ...) _printf_(3);

/* Sets the fact to the first line of the file @directory/@name. */
void fact_read(cJSON *object, const char *key, const char *directory, const char *name);

/* Copies the members @keys, as null where @from lacks them. @keys ends in NULL. */
void fact_copy(cJSON *object, const cJSON *from, const char *const *keys);
