/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A Vulkan program can change a swapchain's present mode with any present, as DXVK and vkd3d-proton
 * do. It then puts a VkSwapchainPresentModeInfoKHR (or EXT, which is the same) into the present's
 * chain of extensions.
 */
#pragma once

#include "bpf/call.h"
#include "include/present-mode.h"

#define STRUCTURE_TYPE_PRESENT_MODE_INFO 1000275003

/* This is more than there are kinds of structure that may extend a present. */
#define CHAIN_LENGTH_MAX 16

/*
 * Returns the address of the modes that the VkPresentInfoKHR at @info asks for, or 0. Each member
 * of these structures takes up one word: sType, pNext, swapchainCount and pPresentModes.
 */
static __always_inline __u64 find_present_modes(const Call *call, __u64 info) {
    __u64 word = word_size(call), modes;
    __u32 type;

    /* Linux 6.1's verifier refuses the loop that the compiler would make of this. */
#pragma unroll
    for (int i = 0; i < CHAIN_LENGTH_MAX; i++) {
        if (!read_pointer(call, &info, info + word) || !info || !READ_USER(type, info))
            return 0;
        if (type == STRUCTURE_TYPE_PRESENT_MODE_INFO)
            return read_pointer(call, &modes, info + 3 * word) ? modes : 0;
    }
    return 0;
}

/* Returns the mode of the swapchain at @index plus one, or 0 if the present does not change it. */
static __always_inline __s32 read_present_mode(__u64 modes, __u32 index) {
    __u32 mode;

    return modes && READ_USER(mode, modes + index * sizeof(mode)) ? (__s32)(mode + 1) : 0;
}

/* A layer may hand out handles of its own that point nowhere. Then the system stays unknown. */
static __always_inline WindowSystem read_window_system(__u64 surface) {
    __u32 system;

    return READ_USER(system, surface) && system < WINDOW_SYSTEMS ? system : WINDOW_SYSTEM_UNKNOWN;
}
