/* SPDX-License-Identifier: MIT */
/* Records the gaps of a capture: the times in which the watch's probes may have missed frames.
 *
 * A probe that has stopped counting shows in Slot.unwatched_since. A probe that is not placed yet
 * is harmless as long as it arrives before its API's first frame. If it arrives later, the capture
 * has `started_late` or, if it already holds other frames, a gap. */
#include "daemon/monitor/watch-private.h"

#define FRAME_APIS (1U << API_GLX | 1U << API_EGL | 1U << API_VULKAN)

/* A @from_ns of 0 means that there is no gap. */
static void add_gap(Watch *watch, int64_t from_ns, int64_t to_ns) {
    if (from_ns && watch->capture_state != CAPTURE_NONE)
        recording_add_gap(&watch->recording, from_ns, to_ns);
    else if (from_ns)
        watch->lease.slot->late = true;
}

void gaps_end_unwatched(Watch *watch, int64_t until_ns) {
    volatile Slot *slot = watch->lease.slot;

    add_gap(watch, (int64_t)__atomic_exchange_n(&slot->unwatched_since, 0, __ATOMIC_SEQ_CST),
            until_ns);
}

bool gaps_note_apis(Watch *watch, unsigned apis, int64_t time_ns) {
    unsigned added = apis & FRAME_APIS & ~watch->known_apis;

    watch->known_apis |= added;
    for (Api api = 0; api < API_COUNT; api++)
        if (added & 1U << api)
            watch->unprobed[api] = (UnwatchedSpan){time_ns};
    return added && time_ns;
}

void gaps_note_survey(Watch *watch, const SurveyResult *result) {
    if (result->restored_ns)
        gaps_end_unwatched(watch, result->restored_ns);

    for (Api api = 0; api < API_COUNT; api++) {
        UnwatchedSpan *lapse = &watch->unprobed[api];
        bool is_open = lapse->from_ns && !lapse->to_ns;

        /* An API that still has no probes after its pointers were looked up is not in use. */
        if (result->placed_apis & FRAME_APIS & 1U << api)
            *lapse = (UnwatchedSpan){is_open ? lapse->from_ns : watch->survey_asked_ns,
                                     result->placed_ns};
        else if (is_open && watch->survey_has_pointers && !watch->timers[TIMER_POINTERS] &&
                 !watch->pointers_wanted)
            *lapse = (UnwatchedSpan){};
    }
}

void gaps_add_late_probes(Watch *watch) {
    const volatile Slot *slot = watch->lease.slot;
    unsigned late = slot->probed_late | (slot->presented & ~slot->begun);

    for (Api api = 0; api < API_COUNT; api++)
        if (late & 1U << api && watch->unprobed[api].to_ns) {
            add_gap(watch, watch->unprobed[api].from_ns, watch->unprobed[api].to_ns);
            watch->unprobed[api] = (UnwatchedSpan){};
        }
}

void gaps_conclude(Watch *watch) {
    const ProbeProgram *program = bpf_system_probe_program(watch->services->bpf);
    volatile Slot *slot = watch->lease.slot;
    int64_t orphaned_ns = (int64_t)slot->orphaned_at, now_ns = clock_ns(CLOCK_MONOTONIC);

    /* A running survey may be placing the first probe for frames. */
    ProbeKinds kinds = watch->surveyed.probe_kinds | PROBES_FOR_FRAMES;

    if (orphaned_ns && probes_were_at_risk(program, kinds, orphaned_ns))
        __sync_bool_compare_and_swap(&slot->unwatched_since, 0, orphaned_ns);
    __sync_bool_compare_and_swap(&slot->unwatched_since, 0, slot->unprobed_since);
    gaps_end_unwatched(watch, now_ns);

    /* A device whose functions no survey has dealt with may have presented unseen. */
    UnwatchedSpan *vulkan = &watch->unprobed[API_VULKAN];
    if (slot->vulkan_can_present && slot->vulkan_devices_probed != slot->vulkan_device_count &&
        !(slot->presented & 1U << API_VULKAN) && !vulkan->from_ns)
        *vulkan =
            (UnwatchedSpan){watch->survey_job.running ? watch->survey_asked_ns : watch->asked_ns};

    gaps_add_late_probes(watch);
    for (Api api = 0; api < API_COUNT; api++) {
        bool was_seen = slot->presented & slot->begun & ~slot->probed_late & 1U << api;

        if (!watch->unprobed[api].to_ns && !was_seen)
            add_gap(watch, watch->unprobed[api].from_ns, now_ns);
    }
}
