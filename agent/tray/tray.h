/* SPDX-License-Identifier: MIT */
/* The tray ties the icon, its menu and the notifications to the daemon. It decides what they show,
 * and what a click on them does. */
#pragma once

#include "agent/tray/announcer.h"
#include "agent/tray/item.h"
#include "agent/tray/menu.h"

typedef struct Tray {
    GMainLoop *loop;

    Remote remote;
    Announcer announcer;
    Item item;
    Menu menu;
    bool failed; /* a recording has failed, and the user has not opened the log since */
} Tray;

/* A tray lives as long as the program, and quits its loop when the user chooses Quit. */
void tray_start(Tray *tray, GDBusConnection *bus);
