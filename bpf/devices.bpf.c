/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Holds a thread that fetches the queue of a new Vulkan device until the daemon has probed that
 * device's functions. This is used only under `gfxmon run`. A compute program dispatches within a
 * millisecond of fetching its queue, but finding the functions of an unknown driver takes ten.
 */
#include "bpf/devices.h"

#define HOLD_MAX_NS 200000000
#define TURNS_MAX (1 << 23)

typedef struct Hold {
    __u32 slot;
    __u64 until;
} Hold;

/*
 * A callback of bpf_loop(), which stops when it returns 1. A probe cannot sleep for a given time,
 * so it has to spin.
 */
static long is_over(__u32 turn, Hold *hold) {
    const volatile Slot *slot = bpf_map_lookup_elem(&slots, &hold->slot);

    return !slot || !slot->enabled || slot->vulkan_devices_probed == slot->vulkan_device_count ||
           bpf_ktime_get_ns() > hold->until;
}

/* Reads the first argument like read_arguments(), but with less BPF stack. Returns 0 on failure. */
static __always_inline __u64 read_device(Cookie cookie, const struct pt_regs *registers) {
    /* The index in pt_regs of each register, by the register's number in x86 instructions. */
    static const __u8 places[16] = {10, 11, 12, 5, 19, 4, 13, 14, 9, 8, 7, 6, 3, 2, 1, 0};
    __u64 stack = (__u32)(registers->rsp + cookie.stack), device = 0;

    if (cookie.is_32bit)
        bpf_probe_read_user(&device, sizeof(__u32), (const void *)(stack + sizeof(__u32)));
    else
        bpf_probe_read_kernel(&device, sizeof(device),
                              (const __u64 *)registers + places[cookie.registers & 15]);
    return device;
}

/* This is not inlined, so that its variables get a stack frame of their own. */
static __noinline int is_new_device(Slot *slot, __u64 cookie, __u64 device) {
    return device_queue(&(Call){.cookie.value = cookie, .slot = slot, .argument = {device}});
}

/*
 * This program is sleepable, because any other kind would hold up the RCU grace periods that
 * placing a probe waits for. Its stack frames must therefore stay small: see bpf/own-stack.h.
 */
SEC("uprobe.s")
int hold_device(struct pt_regs *registers) {
    Cookie cookie = {bpf_get_attach_cookie(registers)};
    Hold hold = {cookie.slot, bpf_ktime_get_ns() + HOLD_MAX_NS};
    Slot *slot = bpf_map_lookup_elem(&slots, &hold.slot);

    if (!slot || !slot->enabled || !same_program(slot, cookie.slot, bpf_get_current_task_btf()))
        return 0;

    if (is_new_device(slot, cookie.value, read_device(cookie, registers)))
        bpf_loop(TURNS_MAX, is_over, &hold, 0);
    __sync_fetch_and_or(&slot->begun, 1U << API_VULKAN);
    return 0;
}
