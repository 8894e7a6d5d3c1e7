/* SPDX-License-Identifier: MIT */
/*
 * The protocol between the recorder and gfxmon-x11, over a packet socket that the daemon only
 * creates. The recorder sends an X11Interest for each window that presents with vsync, and the
 * helper sends packets of X11Reports. When the recorder shuts its side down, the helper sends what
 * it still has, and exits.
 */
#pragma once

#include <stdint.h>

#include "daemon/common/sandbox.h"
#include "include/event.h"

#define X11_PROGRAM "gfxmon-x11"
#define X11_FD_RECORDER HELPER_FD_FIRST

#define X11_REPORTS_PER_PACKET 256

/* The X server at the other end of the program's own connection. */
typedef struct X11Server {
    uint32_t display, pid;
} X11Server;

/* The helper connects to the server of the first interest, and the recorder names no other. */
typedef struct X11Interest {
    X11Server server;
    uint32_t tid; /* a thread of the program, whose environment says where its cookie is */
    uint32_t window;
} X11Interest;

typedef enum X11Outcome {
    X11_UNREPORTED,
    /* These are about one frame. The last two say why its fate is unknown. */
    X11_DISPLAYED,
    X11_DROPPED,
    X11_REDIRECTED,
    X11_HIDDEN,
    /* With one of these, the helper gives up. */
    X11_UNREACHABLE,
    X11_REFUSED,
    X11_XWAYLAND,
    X11_DISCONNECTED,
    X11_OUTCOME_COUNT,
} X11Outcome;

typedef struct X11Report {
    uint32_t outcome, window, serial;

    /* When the frame was displayed. For a dropped frame, this is when the helper heard of it. */
    int64_t time_ns;
} X11Report;
