/* SPDX-License-Identifier: MIT */
/*
 * The listener gets the same PresentCompleteNotify events as the program's driver does, and reports
 * them to the recorder in batches. No event says when a compositing manager takes a window over. So
 * each window is judged after each batch, and its frames count only if it was on the screen both
 * before and after them.
 */
#pragma once

#include "daemon/helpers/x11/screen.h"

/* Beyond this number of windows, the oldest is given up. */
#define LISTENED_WINDOWS_MAX 64

typedef struct ListenedWindow {
    xcb_window_t id;
    uint32_t selection; /* the id under which its events were selected */
    X11Outcome state;   /* the latest result of screen_judge_window() */
} ListenedWindow;

typedef struct Listener {
    Screen screen;
    uint8_t present_opcode;
    ListenedWindow windows[LISTENED_WINDOWS_MAX];
    size_t total; /* how many windows there have ever been */
} Listener;

/* Starts with @window. Returns why the server's reports are of no use, or else X11_UNREPORTED. */
X11Outcome listener_init(Listener *listener, xcb_connection_t *connection, xcb_window_t window);

/* Starts to listen to @window. This may be repeated, as a new window can have an old one's id. */
void listener_add(Listener *listener, xcb_window_t window);

/* Sends the recorder the frames that have been completed, and returns whether there were any. */
bool listener_report(Listener *listener);
