/* SPDX-License-Identifier: MIT */
/* A viewer turns the flip counter's totals into one capture's readings, and decides what its owner
 * may see. A screen shows whichever session is active on its seat, so a second counts only if that
 * was the owner's at both ends. A connection to the display server proves nothing, because anyone
 * can open one to Xorg. Without logind, the display server itself must run as the owner. */
#pragma once

#include "daemon/common/reason.h"
#include "daemon/protocol/screens.h"

typedef struct ViewedScreen {
    Screen screen;
    char seat[64];
} ViewedScreen;

/* A zeroed viewer has seen nothing. */
typedef struct Viewer {
    int64_t time_ns;
    size_t count;
    ViewedScreen list[SCREENS_MAX]; /* the screens that the owner was allowed to see then */
} Viewer;

/* Compares @screens with those of the previous call. @readings has its time set, and gets the
 * rest. Fails if that gives no screen's updates, even though it may give refresh periods. */
int viewer_look(Viewer *viewer, uid_t owner, const Screen *screens, size_t count,
                ScreenReadings *readings, Reason *why);
