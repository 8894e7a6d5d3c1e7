/* SPDX-License-Identifier: MIT */
/* The notifier shows desktop notifications. It has its own thread, because libnotify blocks on the
 * server at every step. */
#pragma once

#include "agent/desktop/choices.h"
#include "agent/desktop/glib.h"

typedef struct Notice {
    NoticeKind kind;
    bool replaces;                 /* replaces the last notification of its kind */
    char summary[300], body[2400]; /* plain text */
    const char *action;            /* the label of the button (a constant), or NULL */
    char target[PATH_MAX];         /* the program or capture that the action applies to */
} Notice;

/* The handler is called on the main loop. */
typedef void ActionHandler(void *data, const Notice *notice);

typedef struct Notifier Notifier;

/* A notifier lives as long as the program. @icons is the directory of the icon files. */
Notifier *notifier_new(GDBusConnection *bus, const char *icons, ActionHandler *handler, void *data);
void notifier_post(Notifier *notifier, const Notice *notice);
