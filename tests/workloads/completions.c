/* SPDX-License-Identifier: MIT */
/* A library to preload. It prints what the X server tells the program's own driver of each frame:
 * "completed", the serial number, and the time at which the frame was displayed or else "dropped".
 * It ends the program at the serial number in LAST_FRAME. */
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xcb/present.h>

static xcb_generic_event_t *take(const char *function, xcb_connection_t *connection,
                                 xcb_special_event_t *queue) {
    typeof(&xcb_wait_for_special_event) real =
        dlsym(dlopen("libxcb.so.1", RTLD_NOW | RTLD_NOLOAD), function);
    xcb_generic_event_t *event = real(connection, queue);
    const xcb_present_complete_notify_event_t *complete = (void *)event;

    if (!event || complete->event_type != XCB_PRESENT_COMPLETE_NOTIFY ||
        complete->kind != XCB_PRESENT_COMPLETE_KIND_PIXMAP)
        return event;
    if (complete->mode == XCB_PRESENT_COMPLETE_MODE_SKIP)
        dprintf(1, "completed %u dropped\n", complete->serial);
    else
        dprintf(1, "completed %u %" PRIu64 "000\n", complete->serial, complete->ust);
    if (complete->serial >= strtoul(getenv("LAST_FRAME") ?: "-1", NULL, 10))
        _exit(0);
    return event;
}

xcb_generic_event_t *xcb_wait_for_special_event(xcb_connection_t *c, xcb_special_event_t *se) {
    return take(__func__, c, se);
}

xcb_generic_event_t *xcb_poll_for_special_event(xcb_connection_t *c, xcb_special_event_t *se) {
    return take(__func__, c, se);
}
