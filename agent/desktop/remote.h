/* SPDX-License-Identifier: MIT */
/* A Remote is the system's daemon as the tray and the window see it. No call blocks, and the Remote
 * reconnects when the daemon or the bus restarts. */
#pragma once

#include "agent/desktop/sibling.h"

/* A listener gets the @name and @value of each signal from the daemon about this user. Both are
 * NULL when members of the Remote have changed. */
typedef void RemoteListener(void *data, const char *name, const cJSON *value);

typedef struct Remote {
    bool known; /* false until it is known whether the daemon is running */
    bool running, auto_on;
    cJSON *programs; /* this user's (docs/bus.md), refreshed each second during a recording */

    GDBusConnection *bus;
    GArray *listeners;
    unsigned name_watch, subscription, timer;
    bool listing, list_again;
} Remote;

/* A Remote lives as long as the program. */
void remote_init(Remote *remote);
void remote_listen(Remote *remote, RemoteListener *listener, void *data);
void remote_refresh(Remote *remote);
const cJSON *remote_find_program(const Remote *remote, pid_t pid);

/* @arguments is a floating tuple, or NULL. */
void remote_call(Remote *remote, const char *method, GVariant *arguments, AnswerHandler *handler,
                 void *data);
void remote_set_auto(Remote *remote, bool on, AnswerHandler *handler, void *data);

/* Ignores the program with exactly this @name. Wildcards in it are escaped. */
void remote_ignore_program(Remote *remote, const char *name, AnswerHandler *handler, void *data);
