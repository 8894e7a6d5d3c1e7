/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the probes tell the recorder about a Vulkan window's present mode. */
#pragma once

/* The first member of the VkIcdSurfaceBase that a VkSurfaceKHR points to, as vk_icd.h numbers it.
 * It decides which present modes a driver offers. */
typedef enum WindowSystem {
    WINDOW_SYSTEM_UNKNOWN, /* in vk_icd.h this is Mir, which Vulkan has dropped */
    WINDOW_SYSTEM_WAYLAND,
    WINDOW_SYSTEM_XCB = 3,
    WINDOW_SYSTEM_XLIB,
    WINDOW_SYSTEM_DISPLAY = 8,
    WINDOW_SYSTEM_HEADLESS,
    WINDOW_SYSTEMS,
} WindowSystem;
