/* SPDX-License-Identifier: MIT */
/* The tray icon is a StatusNotifierItem on the session bus. It registers again with each tray that
 * appears. */
#pragma once

#include "agent/desktop/glib.h"

#define MENU_PATH "/MenuBar"

typedef struct Item {
    GDBusConnection *bus;
    const char *icons; /* the directory of the icon files */
    void (*activated)(void *data);
    void *data;

    const char *icon;
    char *tip; /* the tooltip, as markup */
} Item;

/* Set the first four members before calling these. */
void item_export(Item *item);
void item_register(const Item *item);

/* @icon must be a constant. @tip is plain text. */
void item_show(Item *item, const char *icon, const char *tip);
