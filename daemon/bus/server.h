/* SPDX-License-Identifier: MIT */
/* org.gfxmon.Monitor1, on the system bus or, for a private daemon, on a socket of its own. */
#pragma once

#include "daemon/monitor/monitor.h"

typedef struct Server Server;

/* Connects or listens, which may block: it is for start-up. Free it even if this fails. */
int server_new(Server **server, Monitor *monitor, Reason *why);

/* Only when the monitor is idle. */
void server_free(Server *server);

/* Takes the bus name, by which clients know that the daemon is ready. */
int server_announce(Server *server, Reason *why);

/* Answers the calls whose wait is over. Call it after each turn of the loop. */
void server_tidy(Server *server);

/* Writes the interface's introspection XML. Returns false if writing fails. */
bool server_write_introspection(FILE *out);

/* Whether the system bus has gone away. */
bool server_is_disconnected(const Server *server);

/* Whether a private daemon has clients now, and whether it ever had. */
bool server_has_clients(const Server *server);
bool server_had_clients(const Server *server);
