/* SPDX-License-Identifier: MIT */
/* The changes of state that a watch may make, and what always holds between its three states.
 *
 * The assertions here are about the daemon's own logic. None may depend on anything that a user, a
 * watched program or a helper controls, such as a recorder's status or the contents of a Slot. */
#include <assert.h>

#include "daemon/monitor/watch-private.h"

typedef struct StateInfo {
    const char *name;
    unsigned successors; /* a bit for each state that may come next */
} StateInfo;

#define TO(state) (1U << (state))

static const StateInfo watch_states[] = {
    [WATCH_NAMING] = {"NAMING", TO(WATCH_PLACING) | TO(WATCH_FINISHING)},
    [WATCH_PLACING] = {"PLACING", TO(WATCH_ATTACHED) | TO(WATCH_FINISHING)},
    [WATCH_ATTACHED] = {"ATTACHED", TO(WATCH_RECORDING) | TO(WATCH_FINISHING)},
    [WATCH_RECORDING] = {"RECORDING", TO(WATCH_FINISHING)},
    [WATCH_FINISHING] = {"FINISHING", TO(WATCH_RELEASING)},
    [WATCH_RELEASING] = {"RELEASING", TO(WATCH_OVER)},
    [WATCH_OVER] = {"OVER"},
};

static const StateInfo probe_states[] = {
    [PROBES_PENDING] = {"PENDING", TO(PROBES_PLACED) | TO(PROBES_DISABLED)},
    [PROBES_PLACED] = {"PLACED", TO(PROBES_DISABLED)},
    [PROBES_DISABLED] = {"DISABLED", TO(PROBES_LINGERING)},
    [PROBES_LINGERING] = {"LINGERING", TO(PROBES_REMOVING)},
    [PROBES_REMOVING] = {"REMOVING", TO(PROBES_GONE)},
    [PROBES_GONE] = {"GONE"},
};

/* A watch that ends without a current file falls back to its earlier capture, which is COMPLETE, or
 * else to NONE. */
#define TO_FALLBACK (TO(CAPTURE_COMPLETE) | TO(CAPTURE_NONE))

static const StateInfo capture_states[] = {
    [CAPTURE_NONE] = {"NONE", TO(CAPTURE_STARTING)},
    [CAPTURE_STARTING] = {"STARTING", TO(CAPTURE_OPEN) | TO(CAPTURE_FAILED) | TO_FALLBACK},
    [CAPTURE_FAILED] = {"FAILED", TO(CAPTURE_STARTING) | TO_FALLBACK},
    [CAPTURE_OPEN] = {"OPEN",
                      TO(CAPTURE_INTERRUPTED) | TO(CAPTURE_COMPLETE) | TO(CAPTURE_DISCARDED)},
    [CAPTURE_INTERRUPTED] = {"INTERRUPTED", TO(CAPTURE_STARTING) | TO(CAPTURE_COMPLETE)},
    [CAPTURE_COMPLETE] = {"COMPLETE"},
    [CAPTURE_DISCARDED] = {"DISCARDED"},
};

void watch_change_state(Watch *watch, unsigned *state, unsigned next) {
    bool of_probes = state == &watch->probe_state, of_capture = state == &watch->capture_state;
    const StateInfo *states = of_probes ? probe_states : of_capture ? capture_states : watch_states;
    Reason change;

    assert(states[*state].successors & TO(next));
    if (log_is_debugging(watch->services)) {
        const char *part = of_probes ? "probes" : of_capture ? "capture" : "watch";

        reason_set(&change, REASON_STATE_CHANGED, "the %s went from %s to %s", part,
                   states[*state].name, states[next].name);
        watch_log(watch, &change);
    }
    *state = next;
}

void watch_assert_invariants(const Watch *watch) {
    WatchState state = watch->state;
    CaptureState capture = watch->capture_state;
    bool has_recorder = capture == CAPTURE_STARTING || capture == CAPTURE_OPEN;

    assert(watch->references > 0);
    assert(watch_has_ended(watch) == (watch->end.code != REASON_NONE));
    assert(watch_has_ended(watch) == (watch->probe_state >= PROBES_DISABLED));
    assert((watch->probe_state == PROBES_GONE) == !watch->survey);
    assert((state == WATCH_OVER) == !watch->lease.slot);
    assert(has_recorder || !watch->account);

    if (state == WATCH_NAMING)
        assert(watch->survey_count == 0 && capture == CAPTURE_NONE);
    if (state == WATCH_ATTACHED || state == WATCH_RECORDING)
        assert(watch->is_named && watch->probe_state == PROBES_PLACED &&
               (state == WATCH_ATTACHED) == (capture == CAPTURE_NONE));
    if (capture != CAPTURE_NONE)
        assert((state >= WATCH_RELEASING) == (capture >= CAPTURE_COMPLETE));
    if (state == WATCH_OVER)
        assert(watch->probe_state == PROBES_GONE && !watch->survey_job.running &&
               !watch->ring_job.running);
}
