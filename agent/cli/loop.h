/* SPDX-License-Identifier: MIT */
/* Commands that keep running (attach, run and top) use this event loop. It turns the signals that
 * would end the program into events, so that the command can finish in good order. */
#pragma once

#include <signal.h>

#include "daemon/common/event-loop.h"
#include "daemon/common/reason.h"

typedef struct Loop {
    sd_event *event;
    sigset_t old_mask;
    struct signalfd_siginfo signal; /* the latest signal; the caller clears it */
} Loop;

/* Blocks SIGINT, SIGQUIT, SIGTERM, SIGHUP and @extra_signal (unless it is 0), which from then on
 * arrive in loop->signal. Call loop_clear() even if this fails. */
int loop_init(Loop *loop, int extra_signal, Reason *why);
void loop_clear(Loop *loop);

/* Handles one event. Returns false if none came within @timeout_us. */
bool loop_run_once(Loop *loop, uint64_t timeout_us);
