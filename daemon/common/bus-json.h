/* SPDX-License-Identifier: MIT */
/* The a{sv} dictionaries of the bus interface, held in memory as cJSON objects. */
#pragma once

#include <dbus/dbus.h>
#include <stdbool.h>

#include "daemon/common/json.h"

DEFINE_CLEANUP(DBusMessage *, dbus_message_unref)

/* Appends @value as the D-Bus type @signature. Within an a{sv} each key has one type, which a table
 * in bus-json.c gives, and a null is left out. Strings must be UTF-8. */
bool bus_append(DBusMessageIter *iter, const char *signature, const cJSON *value);

/* The value at @iter. Numbers of every type become doubles. NULL if memory runs out. */
cJSON *bus_read(DBusMessageIter *iter);

/* A message's arguments, as an array. */
cJSON *bus_read_arguments(DBusMessage *message);
