/* SPDX-License-Identifier: MIT */
/* The event loop of a command that lasts. */
#pragma once

#include <signal.h>

#include "daemon/common/event-loop.h"
#include "daemon/common/reason.h"

typedef struct Loop {
    sd_event *event;
    sigset_t old_mask;
    struct signalfd_siginfo signal; /* the last that has come; clear it once it is handled */
} Loop;

/* From here on SIGINT, SIGQUIT, SIGTERM, SIGHUP and @extra_signal, unless that is 0, end a turn
 * instead of the program. End it even if this fails. */
int loop_init(Loop *loop, int extra_signal, Reason *why);
void loop_clear(Loop *loop);

/* Handles one event. Gives false if none came within @timeout_us. */
bool loop_run_once(Loop *loop, uint64_t timeout_us);
