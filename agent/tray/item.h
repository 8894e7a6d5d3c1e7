/* SPDX-License-Identifier: MIT */
/* The icon: a StatusNotifierItem, which registers with each tray that comes. */
#pragma once

#include "agent/desktop/glib.h"

#define MENU_PATH "/MenuBar"

typedef struct Item {
    GDBusConnection *bus;
    const char *icons; /* their directory */
    void (*activated)(void *data);
    void *data;

    const char *icon;
    char *tip; /* as markup */
} Item;

/* Once the first four members are set. */
void item_export(Item *item);
void item_register(const Item *item);

/* @icon is a constant, and @tip plain text. */
void item_show(Item *item, const char *icon, const char *tip);
