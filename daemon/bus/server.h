/* SPDX-License-Identifier: MIT */
/* Serves org.gfxmon.Monitor1 on the system bus or, for a private daemon, on a socket of its own. */
#pragma once

#include "daemon/monitor/monitor.h"

typedef struct Server Server;

/* Connects or listens. This may block, so it is for start-up. Free the server even if it fails. */
int server_new(Server **server, Monitor *monitor, Reason *why);

/* The monitor must be idle. */
void server_free(Server *server);

/* Takes the bus name, which tells clients that the daemon is ready. */
int server_announce(Server *server, Reason *why);

/* Runs the calls' steps, and frees what is finished. Call it after each turn of the loop. */
void server_tidy(Server *server);

/* Writes the interface's introspection XML. Returns false if writing fails. */
bool server_write_introspection(FILE *out);

/* Whether the system bus has gone away. */
bool server_is_disconnected(const Server *server);

/* Whether a private daemon's last client has left or, with @even_if_unused, none ever came. */
bool server_is_deserted(const Server *server, bool even_if_unused);
