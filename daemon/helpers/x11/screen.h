/* SPDX-License-Identifier: MIT */
/*
 * Asks the X server whether a frame that it has completed is on the screen. That is not so if the
 * server is Xwayland, if a compositing manager redirects the window, or if the window is hidden.
 * The questions change nothing for other clients, and read no window's contents.
 */
#pragma once

#include <stdbool.h>
#include <xcb/xcb.h>

#include "daemon/protocol/x11.h"

typedef struct Screen {
    xcb_connection_t *connection;
    bool has_composite;
    uint32_t scratch; /* the id of a pixmap or region that lasts for one question */
} Screen;

void screen_init(Screen *screen, xcb_connection_t *connection);

bool screen_is_xwayland(const Screen *screen);

/*
 * Returns what becomes of a frame that is completed in @window at this moment: X11_DISPLAYED,
 * X11_REDIRECTED or X11_HIDDEN. Returns X11_UNREPORTED if the window does not exist.
 */
X11Outcome screen_judge_window(const Screen *screen, xcb_window_t window);
