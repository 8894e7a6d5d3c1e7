/* SPDX-License-Identifier: MIT */
/*
 * The latest PresentPixmap requests that a process has sent to its X server, and the present call
 * that each of them belongs to. The server's reports name a request, and a capture names a call.
 *
 * A GL driver sends the request from within the call, so the thread ties the two. A Vulkan driver
 * queues the image, and another thread sends it up to several frames later. Such a request is tied
 * by the order of the swapchain's images. A request that is left in doubt belongs to no frame.
 */
#pragma once

#include <stdbool.h>

#include "daemon/helpers/record/frames/recent.h"
#include "daemon/protocol/x11.h"

#define REQUESTS_KEPT 4096

/* It takes so many requests in a row to tie those that come from another thread. */
#define REQUESTS_COMPARED 12

typedef struct Request {
    int64_t time_ns;
    uint32_t tid, window, pixmap, serial;
    bool has_vsync;

    int64_t surface, present_ns; /* the key of its frame, or zeros while it is not tied */

    bool is_reported;   /* no further report can be about this request */
    bool was_shown;     /* the server has put it into its window */
    X11Outcome outcome; /* X11_DISPLAYED or X11_DROPPED, until that has been written */
    int64_t displayed_ns;
} Request;

typedef struct Requests {
    Request items[REQUESTS_KEPT];
    size_t total; /* how many there have ever been */
} Requests;

/* A Run is a window's latest requests with consecutive serial numbers, the newest first. */
typedef struct Run {
    Request *items[REQUESTS_COMPARED];
    size_t count;
} Run;

/*
 * Adds the request of @event, and returns the run that it ends. As far as that is certain, the
 * run's requests are tied to @presents. Those before @since_ns do not count, as some are missing.
 */
Run requests_add(Requests *requests, const Event *event, const RecentPresents *presents,
                 int64_t since_ns);

/* Returns the request that @report is about, or NULL if that is unknown. */
Request *requests_take_report(Requests *requests, const X11Report *report);
