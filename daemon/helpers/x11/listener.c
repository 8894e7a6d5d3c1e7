/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/x11/listener.h"

#include <sys/socket.h>
#include <xcb/present.h>

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"

static ListenedWindow *find_or_add(Listener *listener, xcb_window_t id) {
    xcb_connection_t *connection = listener->screen.connection;

    FOREACH_ARRAY (window, listener->windows, LISTENED_WINDOWS_MAX)
        if (window->id == id)
            return window;

    ListenedWindow *window = &listener->windows[listener->total++ % LISTENED_WINDOWS_MAX];
    if (window->id)
        xcb_present_select_input(connection, window->selection, window->id,
                                 XCB_PRESENT_EVENT_MASK_NO_EVENT);
    *window = (ListenedWindow){id, window->selection ?: xcb_generate_id(connection)};
    return window;
}

static ListenedWindow *select_events(Listener *listener, xcb_window_t id) {
    ListenedWindow *window = find_or_add(listener, id);

    xcb_present_select_input(listener->screen.connection, window->selection, id,
                             XCB_PRESENT_EVENT_MASK_COMPLETE_NOTIFY);
    return window;
}

void listener_add(Listener *listener, xcb_window_t id) {
    ListenedWindow *window = select_events(listener, id);

    if (!window->state)
        window->state = screen_judge_window(&listener->screen, id);
}

X11Outcome listener_init(Listener *listener, xcb_connection_t *connection, xcb_window_t window) {
    const xcb_query_extension_reply_t *present =
        xcb_get_extension_data(connection, &xcb_present_id);

    if (!present)
        return X11_REFUSED;

    /* The window's first frame is on its way, so the questions about the server have to wait. */
    *listener = (Listener){{connection}, present->major_opcode};
    select_events(listener, window);
    screen_init(&listener->screen, connection);
    listener_add(listener, window);
    return screen_is_xwayland(&listener->screen) ? X11_XWAYLAND : X11_UNREPORTED;
}

/* Returns whether @event says that a frame was completed, and if so fills in @report. */
static bool read_event(const Listener *listener, const xcb_generic_event_t *event,
                       X11Report *report) {
    const xcb_present_complete_notify_event_t *complete = (const void *)event;

    if (event->response_type != XCB_GE_GENERIC || complete->extension != listener->present_opcode ||
        complete->event_type != XCB_PRESENT_COMPLETE_NOTIFY ||
        complete->kind != XCB_PRESENT_COMPLETE_KIND_PIXMAP)
        return false;

    bool is_dropped = complete->mode == XCB_PRESENT_COMPLETE_MODE_SKIP;
    report->outcome = is_dropped ? X11_DROPPED : X11_DISPLAYED;
    report->window = complete->window;
    report->serial = complete->serial;
    report->time_ns = is_dropped ? clock_ns(CLOCK_MONOTONIC) : (int64_t)(complete->ust * NS_PER_US);
    return true;
}

static size_t gather(const Listener *listener, X11Report reports[X11_REPORTS_PER_PACKET]) {
    size_t count = 0;

    while (count < X11_REPORTS_PER_PACKET) {
        _cleanup_(freep) xcb_generic_event_t *event =
            xcb_poll_for_event(listener->screen.connection);

        if (!event)
            break;
        count += read_event(listener, event, &reports[count]);
    }
    return count;
}

/*
 * Judges @window again if it has frames among the @reports, and marks those that may not have been
 * on the screen. A window that has been destroyed counts as it did when it was last seen.
 */
static void judge(const Listener *listener, ListenedWindow *window, X11Report *reports,
                  size_t count) {
    X11Outcome before = window->state;
    bool is_judged = false;

    FOREACH_ARRAY (report, reports, count) {
        if (report->window != window->id)
            continue;
        if (!TAKE_AS(is_judged, true))
            window->state = screen_judge_window(&listener->screen, window->id) ?: before;

        X11Outcome worst = MAX(before, window->state);
        if (worst != X11_DISPLAYED)
            report->outcome = worst;
    }
}

bool listener_report(Listener *listener) {
    X11Report reports[X11_REPORTS_PER_PACKET] = {};
    size_t total = 0, count;

    do {
        total += count = gather(listener, reports);
        FOREACH_ARRAY (window, listener->windows, MIN(listener->total, LISTENED_WINDOWS_MAX))
            judge(listener, window, reports, count);
        if (count)
            send(X11_FD_RECORDER, reports, count * sizeof(*reports), MSG_NOSIGNAL);
    } while (count == X11_REPORTS_PER_PACKET);

    xcb_flush(listener->screen.connection);
    return total;
}
