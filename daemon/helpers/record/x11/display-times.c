/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/x11/display-times.h"

#include <poll.h>
#include <sys/socket.h>

#include "daemon/common/clock.h"
#include "daemon/common/text.h"

#define FINISH_NS (500 * NS_PER_MS)

/* The causes that the recorder sees for itself are numbered after those that the helper reports. */
enum {
    CAUSE_NO_REQUEST = X11_OUTCOME_COUNT,
    CAUSE_NO_VSYNC,
    CAUSE_NOT_LOCAL,
    CAUSE_NO_HELPER,
    CAUSE_IN_DOUBT,
};

static const char *const causes[] = {
    [X11_UNREPORTED] = "the X server has reported none of them",
    [X11_REDIRECTED] = "a compositing manager shows them later than the X server reports. Turn "
                       "compositing off, or try full screen, which most desktops do not composite",
    [X11_HIDDEN] = "the window was minimised or wholly covered",
    [X11_UNREACHABLE] = "the program's X server has no socket in /tmp/.X11-unix that gfxmon can "
                        "reach",
    [X11_REFUSED] = "the X server has refused gfxmon's connection. Check that XAUTHORITY names the "
                    "server's cookie when the program starts",
    [X11_XWAYLAND] = "the program runs on Xwayland, which does not know that either. Run it on "
                     "Wayland itself, or in an Xorg session",
    [X11_DISCONNECTED] = "the X server has closed gfxmon's connection",
    [CAUSE_NO_REQUEST] = "the driver has sent no frame through X11's Present extension. Mesa's GPU "
                         "drivers use it, but most software drivers and NVIDIA's for Xorg do not",
    [CAUSE_NO_VSYNC] = "the program presents without strict vsync, and the X server then knows no "
                       "exact time. Turn vsync on",
    [CAUSE_NOT_LOCAL] = "the program does not reach its X server through /tmp/.X11-unix",
    [CAUSE_NO_HELPER] = X11_PROGRAM " could not be started, or has died",
    [CAUSE_IN_DOUBT] = "the driver sends them to the X server from another thread, and it was "
                       "unclear which of the server's reports belongs to which frame",
};

static void note(X11Times *times, unsigned cause) {
    if (!(times->causes_noted & 1U << cause))
        WRITER_NOTE(times->timeline->writer, REASON_NO_DISPLAY_TIMES, "%s", causes[cause]);
    times->causes_noted |= 1U << cause;
}

void x11_times_start(X11Times *times) {
    note(times, CAUSE_NO_REQUEST);
}

static void write_if_complete(X11Times *times, Request *request) {
    if (!request->surface || !request->outcome)
        return;

    bool is_dropped = TAKE_AS(request->outcome, X11_UNREPORTED) == X11_DROPPED;
    writer_add(times->timeline->writer,
               ROW(frame_values, .surface = request->surface, .time_ns = request->present_ns,
                   .dropped = is_dropped,
                   .displayed_ns =
                       optional(is_dropped ? -1 : request->displayed_ns - request->present_ns)));
}

/* Returns whether the request of @event goes to the first local server that the program has used.
 */
static bool check_server(X11Times *times, const Event *event) {
    char text[sizeof(event->display) + 1];
    uint64_t display;

    FORMAT(text, "%.*s", (int)sizeof(event->display), event->display);
    if (!text_to_number(text, UINT32_MAX, &display)) {
        note(times, CAUSE_NOT_LOCAL);
        return false;
    }
    if (!TAKE_AS(times->has_server, true))
        times->server = (X11Server){display, event->x11.server_pid};
    return times->server.display == display && times->server.pid == event->x11.server_pid;
}

static void listen_to(X11Times *times, const Request *request) {
    const X11Interest interest = {times->server, request->tid, request->window};

    note(times, times->socket < 0 ? CAUSE_NO_HELPER : X11_UNREPORTED);
    send(times->socket, &interest, sizeof(interest), MSG_DONTWAIT | MSG_NOSIGNAL);
}

void x11_times_take_request(X11Times *times, const Event *event) {
    const Timeline *timeline = times->timeline;

    if (!check_server(times, event))
        return;
    if (!times->requests && !(times->requests = calloc(1, sizeof(Requests))))
        return;

    Run run = requests_add(times->requests, event, &timeline->recent, timeline->last_gap_ns);
    if (!event->has_vsync)
        note(times, CAUSE_NO_VSYNC);
    else if (run.count == 1 || !run.items[1]->has_vsync)
        listen_to(times, run.items[0]);
    FOREACH_ARRAY (request, run.items, run.count)
        write_if_complete(times, *request);
}

static void take_report(X11Times *times, const X11Report *report) {
    Request *request = requests_take_report(times->requests, report);

    if (report->outcome != X11_DISPLAYED && report->outcome != X11_DROPPED) {
        note(times, report->outcome);
    } else if (request && request->has_vsync) {
        request->outcome = report->outcome;
        request->displayed_ns = report->time_ns;
        if (!request->surface)
            note(times, CAUSE_IN_DOUBT);
        write_if_complete(times, request);
    }

    /* A helper that gives up says why, and that is a better reason than its absence. */
    if (report->outcome >= X11_UNREACHABLE)
        times->causes_noted |= 1U << CAUSE_NO_HELPER;
}

/* Returns false if the helper has ended. It runs as the program's user, so it is not trusted. */
static bool take_packet(X11Times *times) {
    X11Report reports[X11_REPORTS_PER_PACKET];
    ssize_t size = recv(times->socket, reports, sizeof(reports), MSG_DONTWAIT);

    /* A helper that leaves interests unread causes one ECONNRESET, ahead of its last packet. */
    if (size < 0)
        return errno == EAGAIN || errno == ECONNRESET;
    FOREACH_ARRAY (report, reports, size / sizeof(*reports))
        if (times->requests && report->outcome < X11_OUTCOME_COUNT)
            take_report(times, report);
    return size > 0;
}

void x11_times_take_reports(X11Times *times) {
    if (take_packet(times))
        return;
    closep(&times->socket);
    if (times->causes_noted & 1U << X11_UNREPORTED)
        note(times, CAUSE_NO_HELPER);
}

void x11_times_finish(X11Times *times) {
    int64_t end_ns = clock_ns(CLOCK_MONOTONIC) + FINISH_NS, left_ns;

    if (times->requests && shutdown(times->socket, SHUT_WR) == 0)
        while ((left_ns = end_ns - clock_ns(CLOCK_MONOTONIC)) > 0 &&
               poll(&(struct pollfd){times->socket, POLLIN}, 1, (int)(left_ns / NS_PER_MS)) > 0 &&
               take_packet(times))
            continue;
    free(TAKE(times->requests));
}
