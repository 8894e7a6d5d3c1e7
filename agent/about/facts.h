/* SPDX-License-Identifier: MIT */
/* The members of the report: escaped text, or null for what is not known. All of these accept a
 * NULL object, which is what cJSON gives when memory runs out. */
#pragma once

#include <string.h>

#include "daemon/common/json.h"

/* Takes @value, which keeps the place of an earlier one. */
void fact_put(cJSON *object, const char *key, cJSON *value);

/* NULL or blank @text is not known. */
void fact_set(cJSON *object, const char *key, const char *text);
void fact_format(cJSON *object, const char *key, const char *format, ...) _printf_(3);

/* From the first line of the file @directory/@name. */
void fact_read(cJSON *object, const char *key, const char *directory, const char *name);

/* Copies members, as null where @from lacks them. @keys ends in NULL. */
void fact_copy(cJSON *object, const cJSON *from, const char *const *keys);
