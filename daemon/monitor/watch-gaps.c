/* SPDX-License-Identifier: MIT */
#include "daemon/monitor/watch-gaps.h"

#define FRAME_APIS (1U << API_GLX | 1U << API_EGL | 1U << API_VULKAN)

static void mark(Watch *watch, int64_t from_ns, int64_t to_ns) {
    if (from_ns && watch->recording.started)
        recording_add_gap(&watch->recording, from_ns, to_ns);
    else if (from_ns)
        watch->lease.slot->late = true;
}

void gaps_end_unwatched(Watch *watch, int64_t until_ns) {
    volatile Slot *slot = watch->lease.slot;

    mark(watch, (int64_t)__atomic_exchange_n(&slot->unwatched_since, 0, __ATOMIC_SEQ_CST),
         until_ns);
}

bool gaps_note_apis(Watch *watch, unsigned apis, int64_t time_ns) {
    unsigned added = apis & FRAME_APIS & ~watch->announced_apis;

    watch->announced_apis |= added;
    for (Api api = 0; api < API_COUNT; api++)
        if (added & 1U << api)
            watch->unprobed[api] = (Lapse){time_ns};
    return added && time_ns;
}

void gaps_note_survey(Watch *watch, const SurveyResult *result) {
    if (result->restored_ns)
        gaps_end_unwatched(watch, result->restored_ns);

    for (Api api = 0; api < API_COUNT; api++) {
        Lapse *lapse = &watch->unprobed[api];
        bool is_open = lapse->from_ns && !lapse->to_ns;

        /* Once its pointers have been looked up, an API without probes is one that is not used. */
        if (result->placed_apis & FRAME_APIS & 1U << api)
            *lapse = (Lapse){is_open ? lapse->from_ns : watch->survey_asked_ns, result->placed_ns};
        else if (is_open && watch->survey_pointers && !watch->pointers_timer &&
                 !watch->pointers_wanted)
            *lapse = (Lapse){};
    }
}

void gaps_add_late_probes(Watch *watch) {
    const volatile Slot *slot = watch->lease.slot;
    unsigned late = slot->probed_late | (slot->presented & ~slot->begun);

    for (Api api = 0; api < API_COUNT; api++)
        if (late & 1U << api && watch->unprobed[api].to_ns) {
            mark(watch, watch->unprobed[api].from_ns, watch->unprobed[api].to_ns);
            watch->unprobed[api] = (Lapse){};
        }
}

void gaps_conclude(Watch *watch) {
    const ProbeProgram *program = bpf_system_probe_program(watch->services->bpf);
    volatile Slot *slot = watch->lease.slot;
    int64_t orphaned_ns = (int64_t)slot->orphaned_at, now_ns = clock_ns(CLOCK_MONOTONIC);

    /* A survey may be placing its first. */
    ProbeKinds kinds = watch->probe_kinds | PROBES_FOR_FRAMES;

    if (orphaned_ns && probes_were_at_risk(program, kinds, orphaned_ns))
        __sync_bool_compare_and_swap(&slot->unwatched_since, 0, orphaned_ns);
    __sync_bool_compare_and_swap(&slot->unwatched_since, 0, slot->unprobed_since);
    gaps_end_unwatched(watch, now_ns);

    /* A device whose functions no survey has dealt with may have presented unseen. */
    Lapse *vulkan = &watch->unprobed[API_VULKAN];
    if (slot->vulkan_can_present && slot->vulkan_devices_probed != slot->vulkan_device_count &&
        !(slot->presented & 1U << API_VULKAN) && !vulkan->from_ns)
        *vulkan = (Lapse){watch->survey_job.running ? watch->survey_asked_ns : watch->asked_ns};

    gaps_add_late_probes(watch);
    for (Api api = 0; api < API_COUNT; api++) {
        bool was_seen = slot->presented & slot->begun & ~slot->probed_late & 1U << api;

        if (!watch->unprobed[api].to_ns && !was_seen)
            mark(watch, watch->unprobed[api].from_ns, now_ns);
    }
}
