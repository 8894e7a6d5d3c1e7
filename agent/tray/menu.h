/* SPDX-License-Identifier: MIT */
/* The icon's menu, served as com.canonical.dbusmenu. */
#pragma once

#include "agent/desktop/glib.h"

typedef enum EntryKind {
    ENTRY_PLAIN,
    ENTRY_SEPARATOR,
    ENTRY_OFF,
    ENTRY_ON,
} EntryKind;

typedef struct Entry {
    int id;            /* above 0; the same one means the same entry in each later menu */
    const char *label; /* plain text */
    EntryKind kind;
    bool disabled;
} Entry;

typedef struct Menu {
    GDBusConnection *bus;
    void (*chosen)(void *data, int id);
    void *data;

    GVariant *entries; /* a(ia{sv}) */
    GVariantBuilder next;
    unsigned revision;
} Menu;

/* Once the first three members are set. */
void menu_export(Menu *menu);

/* The entries that are added until the next menu_show() replace those that are shown. */
void menu_add(Menu *menu, const Entry *entry);
void menu_show(Menu *menu);
