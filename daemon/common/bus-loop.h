/* SPDX-License-Identifier: MIT */
/* Drives libdbus from an sd-event loop, and has a few helpers for its connections. */
#pragma once

#include <dbus/dbus.h>

#include "daemon/common/event-loop.h"

/* Makes @event read, write and dispatch for the private @connection. */
int bus_attach_connection(DBusConnection *connection, sd_event *event);
int bus_attach_server(DBusServer *server, sd_event *event);

/* Asks the bus, without waiting, to start or stop sending NameOwnerChanged for @name. A rule for
 * all names would wake the loop whenever any program connects. */
void bus_watch_name(DBusConnection *connection, const char *name, bool on);

/* Returns the user at the other end of the socket, from SO_PEERCRED, or -1. */
uid_t bus_peer_uid(DBusConnection *connection);

/* Closes and releases a private connection, whether or not it is attached to a loop. */
void bus_close(DBusConnection *connection);
DEFINE_CLEANUP(DBusConnection *, bus_close)

/* Cancels the pending call, if there is one. */
void bus_cancel(DBusPendingCall **pending);

/* Returns the size of @message, or the largest possible size if memory runs out. */
size_t bus_message_size(DBusMessage *message);
