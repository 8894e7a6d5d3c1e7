/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A compute program dispatches within a millisecond of fetching its queue, and the functions of a
 * driver that is new take ten to find. So under `gfxmon run` it waits for their probes. */
#include "bpf/devices.h"

#define HOLD_MAX_NS 200000000
#define TURNS_MAX (1 << 23)

typedef struct Hold {
    __u32 slot;
    __u64 until;
} Hold;

/* For bpf_loop(), which ends when this gives 1. A probe has no way to sleep for a time. */
static long is_over(__u32 turn, Hold *hold) {
    const volatile Slot *slot = bpf_map_lookup_elem(&slots, &hold->slot);

    return !slot || !slot->enabled || slot->vulkan_devices_probed == slot->vulkan_device_count ||
           bpf_ktime_get_ns() > hold->until;
}

/* Sleepable, because any other would hold up the grace periods that placing a probe waits for. */
SEC("uprobe.s")
int hold_device(struct pt_regs *registers) {
    Call call = {.cookie.value = bpf_get_attach_cookie(registers)};
    Hold hold = {call.cookie.slot, bpf_ktime_get_ns() + HOLD_MAX_NS};

    call.slot = bpf_map_lookup_elem(&slots, &hold.slot);
    if (!call.slot || !call.slot->enabled ||
        !same_program(call.slot, call.cookie.slot, bpf_get_current_task_btf()) ||
        !read_arguments(&call, registers))
        return 0;

    if (device_queue(&call))
        bpf_loop(TURNS_MAX, is_over, &hold, 0);
    __sync_fetch_and_or(&call.slot->begun, 1U << API_VULKAN);
    return 0;
}
