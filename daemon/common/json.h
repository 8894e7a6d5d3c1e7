/* SPDX-License-Identifier: MIT */
/* cJSON, which holds the bus's dictionaries and the commands' output in memory. */
#pragma once

#include <cjson/cJSON.h>
#include <string.h>

#include "daemon/common/identity.h"

DEFINE_CLEANUP(cJSON *, cJSON_Delete)

#define FOREACH_JSON(item, array) \
    for (cJSON *item = cJSON_GetArrayItem(array, 0); item; item = item->next)

/* A member of @object, or "" or 0 if it is missing or of another type. */
const char *json_string(const cJSON *object, const char *key);
double json_number(const cJSON *object, const char *key);

/* Adds an empty object to @array, and gives it. */
cJSON *json_add_object(cJSON *array);

/* Adds @text, or null if that is empty. */
void json_add_text(cJSON *object, const char *key, const char *text);

/* To six decimals, which is the nanosecond for milliseconds. NAN, and for the second 0, is null. */
void json_add_figure(cJSON *object, const char *key, double figure);
void json_add_unless_zero(cJSON *object, const char *key, int64_t number);

/* Adds "apis" from a bit set, and "code", "message" and "fix" from a reason. */
void json_add_apis(cJSON *object, unsigned apis);
void json_add_reason(cJSON *object, const Reason *reason);

/* Adds "steam_app_id", "flatpak_id" and "launchers". */
void json_add_origin(cJSON *object, const Origin *origin);

static inline bool json_is(const cJSON *object, const char *key, const char *text) {
    return strcmp(json_string(object, key), text) == 0;
}

/* The reason that a dictionary holds as "code" and "message", and that of an error on the bus. */
int reason_from_value(Reason *why, const cJSON *value);
int reason_from_error(Reason *why, const char *name, const char *message);
