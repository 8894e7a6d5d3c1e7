/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Counts each call of eglSwapBuffersWithDamage once.
 *
 * The call goes through one vendor's dispatch stub to the function of the vendor that draws, and
 * either or both may have a probe. Nothing in a file tells the two apart: Mesa's table of names
 * lists its functions, and NVIDIA's lists its stubs. So a hit is recognised as the second of one
 * call by the hit that came just before it on the same thread.
 */
#pragma once

#include "bpf/call.h"

/* A thread's last hit, kept while the same call may still reach a second probe. */
typedef struct DamageHit {
    __u64 surface;
    __u16 slot, vendor;
    bool is_stub;
} DamageHit;

/*
 * While `gfxmon attach` takes over from auto-detect, two slots probe the process, and each sees
 * every hit.
 */
typedef struct DamageHits {
    DamageHit of_slots[2];
} DamageHits;

TASK_STORAGE(DamageHits) damage_hits SEC(".maps");

static __always_inline bool damage_hit_is_new_frame(const Call *call) {
    DamageHits *hits = bpf_task_storage_get(&damage_hits, bpf_get_current_task_btf(), NULL,
                                            BPF_LOCAL_STORAGE_GET_F_CREATE);
    DamageHit hit = {call->argument[1], call->cookie.slot, call->cookie.vendor,
                     call->cookie.role == ROLE_PRESENT_STUB};

    if (!hits) {
        slot_lose(call->slot, 1);
        return false;
    }

    /* The entry of this hit's slot moves to the front. */
    DamageHit last = hits->of_slots[hits->of_slots[0].slot != hit.slot];
    if (hits->of_slots[0].slot != hit.slot)
        hits->of_slots[1] = hits->of_slots[0];

    bool is_second = !hit.is_stub && last.slot == hit.slot && last.surface == hit.surface &&
                     (last.is_stub || last.vendor != hit.vendor);
    hits->of_slots[0] = is_second ? (DamageHit){.slot = hit.slot} : hit;
    return !is_second;
}
