/* SPDX-License-Identifier: MIT */
/* The system's daemon, as the desktop's programs see it. Nothing here waits, and it outlasts the
 * daemon and the bus. */
#pragma once

#include "agent/desktop/sibling.h"

/* @name is that of a signal of the daemon's about this user, with its @value; or NULL after a
 * change of the members below. */
typedef void RemoteListener(void *data, const char *name, const cJSON *value);

typedef struct Remote {
    bool known; /* whether it is running */
    bool running, auto_on;
    cJSON *programs; /* this user's, as in docs/bus.md; each second while one has a capture */

    GDBusConnection *bus;
    GArray *listeners;
    unsigned name_watch, subscription, timer;
    bool listing, list_again;
} Remote;

/* It lasts as long as the program. */
void remote_init(Remote *remote);
void remote_listen(Remote *remote, RemoteListener *listener, void *data);
void remote_refresh(Remote *remote);
const cJSON *remote_find_program(const Remote *remote, pid_t pid);

/* @arguments is a floating tuple, or NULL. */
void remote_call(Remote *remote, const char *method, GVariant *arguments, AnswerHandler *handler,
                 void *data);
void remote_set_auto(Remote *remote, bool on, AnswerHandler *handler, void *data);

/* Ignores the program of this very name, which is no pattern. */
void remote_ignore_program(Remote *remote, const char *name, AnswerHandler *handler, void *data);
