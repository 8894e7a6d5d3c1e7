/* SPDX-License-Identifier: MIT */
/* The menu of the tray icon is served on the session bus as com.canonical.dbusmenu. The owner
 * rebuilds it whole for each change, and only differences are signalled. */
#pragma once

#include "agent/desktop/glib.h"

typedef enum EntryKind {
    ENTRY_PLAIN,
    ENTRY_SEPARATOR,
    ENTRY_OFF,
    ENTRY_ON,
} EntryKind;

typedef struct Entry {
    int id;            /* above 0; identifies the entry across rebuilds */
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

/* Set the first three members before calling this. */
void menu_export(Menu *menu);

/* menu_add() builds the next menu, and menu_show() replaces the current one with it. */
void menu_add(Menu *menu, const Entry *entry);
void menu_show(Menu *menu);
