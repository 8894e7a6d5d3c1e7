/* SPDX-License-Identifier: MIT */
/*
 * Turns ITT annotations into events. The ITT collector in the program passes each one to its marker
 * function, and the probe on that function ends up in take_annotation(). The watchdog times
 * annotated frames just as it times presents.
 */
#pragma once

#include "bpf/call.h"
#include "bpf/stalls.h"

/* If the program's clock lags behind ours by more than this, it is in another time namespace. */
#define OWN_CLOCK_LAG_MAX_NS (500 * MS)

/* send_name() and find_track() are global functions so that the verifier checks each only once. */

/*
 * Sends the text of name @number ahead of the first event that refers to it. The name counts as
 * sent only once it is in the ring, because another thread may be about to use it.
 */
__noinline int send_name(__u32 index, __u32 number, __u64 text) {
    Slot *slot = bpf_map_lookup_elem(&slots, &(__u32){index});
    void *ring = bpf_map_lookup_elem(&rings, &(__u32){index});

    /* The event is built in the ring, because the BPF stack has no room for it. */
    NameEvent *name =
        slot && ring && number && slot->names_sent[number % NAMES_REMEMBERED] != number
            ? bpf_ringbuf_reserve(ring, sizeof(*name), 0)
            : NULL;
    if (!name)
        return 0;

    name->head = (Event){.value = number, .role = ROLE_NAME};
    if (bpf_probe_read_user_str(name->text, sizeof(name->text), (const void *)text) <= 0) {
        bpf_ringbuf_discard(name, BPF_RB_NO_WAKEUP);
        return 0;
    }
    bpf_ringbuf_submit(name, BPF_RB_NO_WAKEUP);
    slot->names_sent[number % NAMES_REMEMBERED] = number;
    return 0;
}

/*
 * Returns the number of the track that follows @domain. A new domain takes a track that is free or
 * long out of use. Returns TRACK_COUNT if there is none.
 */
__noinline __u32 find_track(__u32 index, __u32 domain, __u64 now) {
    Slot *slot = bpf_map_lookup_elem(&slots, &(__u32){index});

    for (__u32 number = PRESENT_TRACKS; slot && number < TRACK_COUNT; number++)
        if (slot->stalls.tracks[number].domain == domain)
            return number;
    for (__u32 number = PRESENT_TRACKS; slot && number < TRACK_COUNT; number++)
        if ((__s64)(now - slot->stalls.tracks[number].used_at) > STALL_MAX_NS) {
            slot->stalls.tracks[number] = (FrameTrack){.domain = domain, .used_at = now};
            return number;
        }
    return TRACK_COUNT;
}

/*
 * Tells the watchdog that an annotated frame begins or ends. When the frames of one domain overlap,
 * it watches the one that began first.
 */
static __always_inline void follow_frame(Call *call, const Annotation *annotation) {
    Stalls *stalls = &call->slot->stalls;
    __u64 now = call->event.time;
    __u32 number = find_track(call->cookie.slot, annotation->names[ANNOTATION_NAME_DOMAIN], now);

    barrier_var(number);
    if (number >= TRACK_COUNT)
        return;

    FrameTrack *track = &stalls->tracks[number];
    track->used_at = now;
    if (annotation->kind == ANNOTATION_FRAME_END &&
        (!annotation->value || annotation->value == track->frame_id)) {
        track_end_frame(stalls, call->cookie.slot, number, now);
        track->since = 0;
    } else if (annotation->kind == ANNOTATION_FRAME_BEGIN &&
               (!track->since || (__s64)(now - track->since) > STALL_MAX_NS)) {
        track->frame_id = annotation->value;
        track_begin_frame(stalls, number, now, call->event.tid);
    }
}

static __always_inline void take_annotation(Call *call) {
    Slot *slot = call->slot;
    Event *event = &call->event;
    Annotation annotation;

    if (!READ_USER(annotation, call->argument[0])) {
        slot_lose(slot, 1);
        return;
    }
    if (annotation.kind == ANNOTATION_HELLO) {
        __sync_fetch_and_or(&slot->begun, 1U << call->cookie.api);
        return;
    }

    if (annotation.kind == ANNOTATION_FRAME_BEGIN || annotation.kind == ANNOTATION_FRAME_END)
        follow_frame(call, &annotation);
    if (annotation.kind != ANNOTATION_DISABLED) {
        __sync_fetch_and_add(&slot->presents, 1);
        call_note_activity(call);
    }

    for (int i = 0; i < ANNOTATION_NAMES; i++) {
        event->names[i] = annotation.names[i];
        send_name(call->cookie.slot, annotation.names[i], annotation.texts[i]);
    }
    event->kind = annotation.kind;
    event->depth = annotation.depth;

    /*
     * A task is timed by the program's own clock reading. The time that it takes to reach the probe
     * varies, which could move a task out of the task that encloses it.
     */
    __u64 now =
        annotation.kind == ANNOTATION_TASK && event->time - annotation.now < OWN_CLOCK_LAG_MAX_NS
            ? annotation.now
            : event->time;
    event->value = annotation.kind == ANNOTATION_FRAME || annotation.kind == ANNOTATION_TASK
                       ? now - annotation.start_ago
                       : annotation.value;
    event->end = now - annotation.end_ago;
    slot_emit(slot, call->ring, event, sizeof(*event));
}
