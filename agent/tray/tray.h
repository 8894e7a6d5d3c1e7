/* SPDX-License-Identifier: MIT */
/* What the icon, its menu and the notifications' buttons show and do. */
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
    bool failed; /* and the user has not looked yet */
} Tray;

/* It lasts as long as the program, and quits its loop when the user says so. */
void tray_start(Tray *tray, GDBusConnection *bus);
