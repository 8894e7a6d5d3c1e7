/* SPDX-License-Identifier: MIT */
/* What the kernel side shares with the daemon (slots, cookies) and with recorders (events). */
#pragma once

#include <linux/types.h>

typedef enum Api {
    API_GLX,
    API_EGL,
    API_VULKAN,
    API_COUNT,
} Api;

/* What a probed call means, and so which of its arguments the probe reads. */
typedef enum Role {
    ROLE_PRESENT,        /* (display, surface) */
    ROLE_PRESENT_STUB,   /* the same, in glvnd's dispatch stub of an extension */
    ROLE_PRESENT_VENDOR, /* the same, in the driver's function that such a stub calls */
    ROLE_PRESENT_VULKAN, /* (queue, VkPresentInfoKHR *) */
    ROLE_CONTEXT_CREATE,
    ROLE_SURFACE_CREATE,    /* (display, config, native window) */
    ROLE_SURFACE_DESTROY,   /* (display, surface) */
    ROLE_WINDOW_RESIZE,     /* (wl_egl_window *, width, height) */
    ROLE_WINDOW_DESTROY,    /* (instance, VkSurfaceKHR) */
    ROLE_INTERVAL,          /* (interval), for the calling thread's surface */
    ROLE_INTERVAL_DISPLAY,  /* (display, interval), likewise */
    ROLE_INTERVAL_DRAWABLE, /* (display, drawable, interval) */
    ROLE_SWAPCHAIN_CREATE,  /* (device, VkSwapchainCreateInfoKHR *) */
    ROLE_SWAPCHAIN_IMAGES,  /* (device, swapchain): the first sight of a new swapchain's handle */
    ROLE_SWAPCHAIN_DESTROY, /* (device, swapchain) */
    ROLE_DEVICE_QUEUE,      /* (device): its dispatch table is complete */
    ROLE_PROC_ADDRESS,      /* (name) */
    /* Not calls: the time from Event.start to Event.time was no part of a frame. */
    ROLE_STOPPED,
    ROLE_SUSPENDED,
} Role;

/* Each probe carries one of these as its BPF cookie. */
typedef union Cookie {
    __u64 value;
    struct {
        __u16 slot;
        __u8 api;
        __u8 role;
        __u8 skip;        /* bytes from the function's entry to the probe */
        __s8 table_index; /* Vulkan: its place in the dispatch table, counted from present's */
    };
} Cookie;

#define SLOT_COUNT 1024
#define EVENT_RING_BYTES (1024 * 1024)

/* Why a slot wants the daemon's attention. */
enum {
    NOTICE_FIRST_FRAME = 1 << 0,
    NOTICE_NEW_POINTERS = 1 << 1, /* the program has function pointers that may not be probed yet */
    NOTICE_EXEC = 1 << 2,
    NOTICE_USER_CHANGED = 1 << 3,
    NOTICE_LATE = 1 << 4,
};

/* The entries of a Vulkan dispatch table from vkCreateSwapchainKHR up to vkQueuePresentKHR. */
#define DISPATCH_PRESENT 4
typedef struct DispatchEntries {
    __u64 functions[DISPATCH_PRESENT + 1];
} DispatchEntries;

#define VULKAN_DEVICES_KEPT 4

/* One watched process. The daemon maps the array of these into its memory. */
typedef struct Slot {
    /* Set by the daemon. The kernel side clears `enabled` at an exec or a change of user. */
    __u32 enabled;
    __u32 uid;
    __u32 euid;
    __u32 vulkan_present_offset; /* of present in the loader's dispatch table, or 0 */
    __u64 probed_thread;         /* see Probes */

    /* A program makes a context or fetches a queue before it can present. If that was seen, and
     * the present probes were in by then, no frame was missed. Otherwise either side sets `late`.
     */
    __u32 begun; /* a bit per Api */
    __u32 late;

    /* Set by the kernel side. */
    __u32 notices;
    __u32 lost;
    __u64 exec_id;
    __u64 last_present;
    __u64 time_asleep;
    __u64 stopped_at;
    __u64 unwatched_since; /* probed_thread ended then, and the process went on */
    __u64 vulkan_device_count;
    DispatchEntries vulkan_devices[VULKAN_DEVICES_KEPT]; /* the latest with different presents */
} Slot;

/* A record in a process's own ring buffer. Presents, the common case, end at `window`. */
typedef struct Event {
    __u64 time; /* CLOCK_MONOTONIC */
    union {
        __u64 handle; /* drawable, EGLSurface or VkSwapchainKHR */
        __u64 start;
    };
    __u32 tid;
    __u32 lost; /* Slot.lost when this was written: a rise marks where events are missing */
    __u8 api;
    __u8 role;
    __u16 unused;
    __s32 mode; /* swap interval or VkPresentModeKHR */

    __u64 window; /* native window or VkSurfaceKHR */
    __u32 width;
    __u32 height;
} Event;

#define EVENT_SHORT_BYTES __builtin_offsetof(Event, window)
