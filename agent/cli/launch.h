/* SPDX-License-Identifier: MIT */
/* The processes of a run: the program, and what it leaves behind. */
#pragma once

#include "agent/cli/waiting.h"
#include "agent/client/link.h"
#include "agent/launch/child.h"
#include "daemon/common/capture/file.h"

typedef struct Launch {
    Link link;
    Waiting waiting;
    CaptureInfo info; /* of the program itself */
    char directory[PATH_MAX];
    bool program_ended, has_children, daemon_lost;
    ReasonCode problem;    /* the last that was passed on from the log */
    int64_t last_drawn_ns; /* when a process of the run was last known to draw, or 0 */
    int status;
} Launch;

/* The run must have begun, with a loop that takes SIGCHLD. */
int launch_start(Launch *launch, const Child *child, Reason *why);

/* Passes signals on to the program, and returns when there is nothing more to record. */
void launch_wait(Launch *launch);
