/* SPDX-License-Identifier: MIT */
/* The a{sv} dictionaries of the bus interface, held in memory as cJSON objects. */
#pragma once

#include <cjson/cJSON.h>
#include <dbus/dbus.h>
#include <stdbool.h>

#include "daemon/common/identity.h"

DEFINE_CLEANUP(cJSON *, cJSON_Delete)
DEFINE_CLEANUP(DBusMessage *, dbus_message_unref)

#define FOREACH_JSON(item, array) \
    for (cJSON *item = cJSON_GetArrayItem(array, 0); item; item = item->next)

/* Appends @value as the D-Bus type @signature. Within an a{sv} each key has one type, which a table
 * in bus-json.c gives, and a null is left out. Strings must be UTF-8. */
bool bus_append(DBusMessageIter *iter, const char *signature, const cJSON *value);

/* The type that the dictionary key or property @key has, or NULL. */
const char *bus_key_signature(const char *key);

/* The value at @iter. Numbers of every type become doubles. NULL if memory runs out. */
cJSON *bus_read(DBusMessageIter *iter);

/* A message's arguments, as an array. */
cJSON *bus_read_arguments(DBusMessage *message);

/* A member of @object, or "" or 0 if it is missing or of another type. */
const char *json_string(const cJSON *object, const char *key);
double json_number(const cJSON *object, const char *key);

/* Adds an empty object to @array, and gives it. */
cJSON *json_add_object(cJSON *array);

/* Adds @text, or null if that is empty. */
void json_add_text(cJSON *object, const char *key, const char *text);

/* Adds "apis" from a bit set, and "code", "message" and "fix" from a reason. */
void json_add_apis(cJSON *object, unsigned apis);
void json_add_reason(cJSON *object, const Reason *reason);

/* Adds "steam_app_id", "flatpak_id" and "launchers". */
void json_add_origin(cJSON *object, const Origin *origin);
