/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Reports the dispatch table of a new Vulkan device to the daemon, which then probes the functions
 * in it.
 */
#pragma once

#include "bpf/call.h"

/*
 * Tables are told apart by present and by vkDeviceWaitIdle. Every device has that, and layers leave
 * it alone, whereas their present and submit are the same on all drivers.
 */
#define WAIT_IDLE (VULKAN_CALLS - 1)

/*
 * Handles vkGetDeviceQueue, and returns whether the device's table is new. The entries are copied
 * here because the device, or the whole process, may be gone by the time the daemon looks. Some
 * programs fetch their queue in every frame, so each table is reported only once.
 */
static __always_inline bool device_queue(Call *call) {
    Slot *slot = call->slot;
    __u64 table, present, wait_idle = 0;

    if (!read_pointer(call, &table, call->argument[0]))
        return false;
    read_pointer(call, &present, table + slot->vulkan_present_offset);
    if (slot->calls.vulkan_offsets[WAIT_IDLE])
        read_pointer(call, &wait_idle, table + slot->calls.vulkan_offsets[WAIT_IDLE]);
    for (int i = 0; i < VULKAN_DEVICES_KEPT; i++)
        if (slot->vulkan_devices[i].functions[DISPATCH_PRESENT] == present &&
            slot->vulkan_devices[i].calls[WAIT_IDLE] == wait_idle)
            return false;
    if (!present && !wait_idle)
        return false;

    DispatchEntries *entries =
        &slot->vulkan_devices[__sync_fetch_and_add(&slot->vulkan_device_count, 1) %
                              VULKAN_DEVICES_KEPT];
    for (int i = 0; i <= DISPATCH_PRESENT; i++)
        read_pointer(call, &entries->functions[DISPATCH_PRESENT - i],
                     table + slot->vulkan_present_offset - i * word_size(call));
    for (int i = 0; i < VULKAN_CALLS; i++)
        read_pointer(call, &entries->calls[i],
                     slot->calls.vulkan_offsets[i] ? table + slot->calls.vulkan_offsets[i] : 0);
    slot->vulkan_can_present |= present != 0;
    slot_notify(slot, call->cookie.slot, NOTICE_NEW_POINTERS);
    return true;
}
