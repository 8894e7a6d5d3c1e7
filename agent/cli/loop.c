/* SPDX-License-Identifier: MIT */
#include "agent/cli/loop.h"

#include <err.h>

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *info, void *data) {
    Loop *loop = data;

    loop->signal = *info;
    return 0;
}

int loop_init(Loop *loop, int extra_signal, Reason *why) {
    const int signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, extra_signal};
    sigset_t mask;

    sigemptyset(&mask);
    FOREACH_ARRAY (number, signals, COUNT_OF(signals) - !extra_signal)
        sigaddset(&mask, *number);
    sigprocmask(SIG_BLOCK, &mask, &loop->old_mask);

    int r = sd_event_new(&loop->event);
    FOREACH_ARRAY (number, signals, COUNT_OF(signals) - !extra_signal)
        if (r >= 0)
            r = sd_event_add_signal(loop->event, NULL, *number, on_signal, loop);
    return r < 0 ? reason_set_errno(why, REASON_OUT_OF_RESOURCES, r, "making an event loop") : 0;
}

void loop_clear(Loop *loop) {
    loop->event = sd_event_unref(loop->event);
}

bool loop_run_once(Loop *loop, uint64_t timeout_us) {
    int r = sd_event_run(loop->event, timeout_us);

    if (r < 0) {
        errno = -r;
        err(EXIT_FAILURE, "the event loop failed");
    }
    return r > 0;
}
