/* SPDX-License-Identifier: MIT */
/* Shows notifications. libnotify waits for the server at each step, so it has a thread of its own.
 */
#pragma once

#include "agent/desktop/choices.h"
#include "agent/desktop/glib.h"

typedef struct Notice {
    NoticeKind kind;
    bool replaces;                 /* the last of its kind */
    char summary[300], body[1200]; /* plain text */
    const char *action;            /* a constant label, or NULL */
    char target[PATH_MAX];         /* what the action is about */
} Notice;

/* Is called on the main loop. */
typedef void ActionHandler(void *data, const Notice *notice);

typedef struct Notifier Notifier;

/* It lasts as long as the program. @icons is their directory. */
Notifier *notifier_new(GDBusConnection *bus, const char *icons, ActionHandler *handler, void *data);
void notifier_post(Notifier *notifier, const Notice *notice);
