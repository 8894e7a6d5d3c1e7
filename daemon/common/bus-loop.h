/* SPDX-License-Identifier: MIT */
/* Drives libdbus from an sd-event loop. */
#pragma once

#include <dbus/dbus.h>

#include "daemon/common/event-loop.h"

/* From now on @event reads, writes and dispatches for the private connection @connection. */
int bus_attach_connection(DBusConnection *connection, sd_event *event);
int bus_attach_server(DBusServer *server, sd_event *event);

/* Asks the bus, without waiting, to start or stop sending NameOwnerChanged for @name. A rule for
 * all names would wake the loop whenever any program connects. */
void bus_watch_name(DBusConnection *connection, const char *name, bool on);

/* The user at the other end of the socket, as the kernel says, or -1. */
uid_t bus_peer_uid(DBusConnection *connection);

/* Closes and releases a private connection, attached or not. */
void bus_close(DBusConnection *connection);
DEFINE_CLEANUP(DBusConnection *, bus_close)

/* Gives up the call, if there is one. */
void bus_cancel(DBusPendingCall **pending);

/* The most that a message can have, if memory runs out. */
size_t bus_message_size(DBusMessage *message);
