/* SPDX-License-Identifier: MIT */
/*
 * Converts between D-Bus messages and cJSON. Both ends of the bus hold its a{sv} dictionaries in
 * memory as cJSON objects.
 */
#pragma once

#include <dbus/dbus.h>
#include <stdbool.h>

#include "daemon/common/json.h"

DEFINE_CLEANUP(DBusMessage *, dbus_message_unref)

/*
 * Appends @value as the D-Bus type @signature. Within an a{sv}, a table in bus-json.c gives the
 * type of each number and container, and a null is left out. Strings must be UTF-8.
 */
bool bus_append(DBusMessageIter *iter, const char *signature, const cJSON *value);

/* Returns the value at @iter, or NULL if memory runs out. Numbers of every type become doubles. */
cJSON *bus_read(DBusMessageIter *iter);

/* Returns the arguments of @message as an array. */
cJSON *bus_read_arguments(DBusMessage *message);
