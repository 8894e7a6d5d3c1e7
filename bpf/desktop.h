/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Decides when a desktop program is recorded.
 *
 * An editor and a game may load the same toolkit, and only the game goes on drawing. So such a
 * program gets no recorder until it has drawn steadily for some seconds. Its events wait in the
 * ring buffer meanwhile, which costs no wake-up, and a game's capture begins with its first frame.
 *
 * An editor would fill the ring in time, with frames that nobody wants. So the events before a
 * pause are given up once the start-up is long over or the ring is filling, and the daemon skips
 * them.
 */
#pragma once

#include "bpf/call.h"

/* Drawing is steady if it goes on for STEADY_NS with no pause over STEADY_PAUSE_NS. */
#define STEADY_NS 5000000000LL
#define STEADY_PAUSE_NS 250000000LL

/* A game has this long for its splash screen and for loading. */
#define WAITING_AGE_MAX_NS 60000000000LL

/* These leave the recorder a quarter of the ring to start in, whatever the frame rate. */
#define WAITING_BYTES_MAX (EVENT_RING_BYTES / 4)
#define STEADY_BYTES (EVENT_RING_BYTES / 2)

static __always_inline void desktop_note_pause(Call *call, __u64 position) {
    WaitingFrames *waiting = &call->slot->waiting;
    bool is_filling = bpf_ringbuf_query(call->ring, BPF_RB_AVAIL_DATA) > WAITING_BYTES_MAX;

    waiting->steady_since = call->event.time;
    waiting->steady_position = position;
    if (is_filling || waiting->dropped_presents ||
        (__s64)(call->event.time - waiting->first_present) > WAITING_AGE_MAX_NS) {
        waiting->dropped_position = position;
        waiting->dropped_presents = call->slot->presents - 1;
    }
    if (is_filling)
        slot_notify(call->slot, call->cookie.slot, NOTICE_STALE_EVENTS);
}

/* Notes a desktop program's present, and returns whether the program has begun to draw steadily. */
static __always_inline bool desktop_is_steady(Call *call) {
    WaitingFrames *waiting = &call->slot->waiting;
    __u64 now = call->event.time, position = bpf_ringbuf_query(call->ring, BPF_RB_PROD_POS);

    if (!waiting->first_present)
        waiting->first_present = now;
    if ((__s64)(now - waiting->last_present) > STEADY_PAUSE_NS)
        desktop_note_pause(call, position);
    waiting->last_present = now;
    return (__s64)(now - waiting->steady_since) >= STEADY_NS ||
           (__s64)(position - waiting->steady_position) >= STEADY_BYTES;
}
