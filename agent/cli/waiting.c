/* SPDX-License-Identifier: MIT */
#include "agent/cli/waiting.h"

#include <err.h>

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *info, void *data) {
    Waiting *waiting = data;

    waiting->signal = *info;
    return 0;
}

int waiting_begin(Waiting *waiting, int extra_signal, Reason *why) {
    const int signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, extra_signal};
    sigset_t mask;

    sigemptyset(&mask);
    FOREACH_ARRAY (number, signals, COUNT_OF(signals) - !extra_signal)
        sigaddset(&mask, *number);
    sigprocmask(SIG_BLOCK, &mask, &waiting->old_mask);

    int r = sd_event_new(&waiting->event);
    FOREACH_ARRAY (number, signals, COUNT_OF(signals) - !extra_signal)
        if (r >= 0)
            r = sd_event_add_signal(waiting->event, NULL, *number, on_signal, waiting);
    return r < 0 ? reason_set_errno(why, REASON_OUT_OF_RESOURCES, r, "making an event loop") : 0;
}

void waiting_end(Waiting *waiting) {
    waiting->event = sd_event_unref(waiting->event);
}

bool waiting_turn(Waiting *waiting, uint64_t timeout_us) {
    int r = sd_event_run(waiting->event, timeout_us);

    if (r < 0) {
        errno = -r;
        err(EXIT_FAILURE, "the event loop failed");
    }
    return r > 0;
}
