/* SPDX-License-Identifier: MIT */
/* Helpers for cJSON, which holds the bus's dictionaries and the commands' output in memory. */
#pragma once

#include <cjson/cJSON.h>
#include <string.h>

#include "daemon/common/identity.h"

DEFINE_CLEANUP(cJSON *, cJSON_Delete)

#define FOREACH_JSON(item, array) \
    for (cJSON *item = cJSON_GetArrayItem(array, 0); item; item = item->next)

/* These return a member of @object, or "" or 0 if it is missing or has another type. */
const char *json_string(const cJSON *object, const char *key);
double json_number(const cJSON *object, const char *key);

/* Adds an empty object to @array, and returns it. */
cJSON *json_add_object(cJSON *array);

/* Adds @text, or null if that is empty. */
void json_add_text(cJSON *object, const char *key, const char *text);

/*
 * The first rounds to six decimals, which is the nanosecond for a figure in milliseconds, and adds
 * null for NAN. The second adds null for 0.
 */
void json_add_figure(cJSON *object, const char *key, double figure);
void json_add_unless_zero(cJSON *object, const char *key, int64_t number);

/* The first adds "apis" from a bit set. The second adds "code", "message" and "fix". */
void json_add_apis(cJSON *object, unsigned apis);
void json_add_reason(cJSON *object, const Reason *reason);

/* Adds "steam_app_id", "flatpak_id" and "launchers". */
void json_add_origin(cJSON *object, const Origin *origin);

static inline bool json_is(const cJSON *object, const char *key, const char *text) {
    return strcmp(json_string(object, key), text) == 0;
}

/* These set @why from a dictionary with "code" and "message", and from a D-Bus error. */
int reason_from_value(Reason *why, const cJSON *value);
int reason_from_error(Reason *why, const char *name, const char *message);
