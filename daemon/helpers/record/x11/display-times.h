/* SPDX-License-Identifier: MIT */
/*
 * Writes when each frame was displayed on X11, or that it was dropped. A probe shows each request
 * by which the driver sends a frame to the X server, and gfxmon-x11 reports what the server made of
 * it. A frame gets its value once its request is both tied to it and reported. Wherever the time
 * would not be exact, a note says why instead.
 */
#pragma once

#include "daemon/helpers/record/frames/timeline.h"
#include "daemon/helpers/record/x11/requests.h"

typedef struct X11Times {
    Timeline *timeline;
    int socket;         /* to gfxmon-x11, or -1 once that has ended */
    Requests *requests; /* NULL until the first one */
    bool has_server;
    X11Server server;
    unsigned causes_noted; /* a bit each */
} X11Times;

/* Call this before the first event of a profile. It notes that no request has been seen yet. */
void x11_times_start(X11Times *times);

/* Takes an event with ROLE_X11_PIXMAP, after the timeline has had all earlier events. */
void x11_times_take_request(X11Times *times, const Event *event);

/* Takes a packet from the helper. The requests that it is about must have been taken before. */
void x11_times_take_reports(X11Times *times);

/* Takes the helper's last reports, for which it waits half a second at most, and frees @times. */
void x11_times_finish(X11Times *times);
