/* SPDX-License-Identifier: MIT */
/* What the kernel side shares with the daemon (slots, cookies) and with recorders (events). */
#pragma once

#include "include/annotation.h"
#include "include/calls.h"
#include "include/evidence.h"

typedef enum Api {
    API_GLX,
    API_EGL,
    API_VULKAN,
    API_ITT,
    API_JVM,
    API_OPENCL,
    API_CUDA,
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
    ROLE_MARKER,            /* (Mark *) */
    ROLE_NAME,              /* no call: the event is a NameEvent */
    /* These begin with a CallHead. The last two have no more: from here on, calls are missing. */
    ROLE_CALL,
    ROLE_RETURN,
    ROLE_DATA,
    ROLE_BACK_OFF,
    ROLE_DRAWS,
    /* Not calls: the time from Event.start to Event.time was no part of a frame. */
    ROLE_STOPPED,
    ROLE_SUSPENDED,
} Role;

/* Each probe carries one of these as its BPF cookie. */
typedef union Cookie {
    __u64 value;
    struct {
        __u64 slot : 12;
        __u64 api : 4;
        __u64 role : 6;
        __u64 is_32bit : 1;       /* the code is for i386 */
        __u64 stand_in : 1;       /* see Slot.named_apis */
        __u64 before_present : 3; /* Vulkan: its place in the dispatch table */
        __u64 vendor : 3;         /* tells the files of a process's EGL drivers apart */

        /* See ProbePoint. */
        __u64 skip : 6;
        __u64 registers : 12;
        __u64 stack : 16;
    };
} Cookie;

#define SLOT_COUNT 1024

/* In the map of rings, those for evidence follow those for events. */
#define EVIDENCE_RING_OF(slot) (SLOT_COUNT + (slot))
#define EVENT_RING_BYTES (1024 * 1024)
#define PROFILE_RING_BYTES (8 * EVENT_RING_BYTES)

/* Why a slot wants the daemon's attention. */
enum {
    NOTICE_FIRST_FRAME = 1 << 0,
    NOTICE_NEW_POINTERS = 1 << 1, /* the program has function pointers that may not be probed yet */
    NOTICE_EXEC = 1 << 2,
    NOTICE_USER_CHANGED = 1 << 3,
    NOTICE_LATE = 1 << 4,
    NOTICE_DEBUGGER = 1 << 5,
    NOTICE_CALLS = 1 << 6, /* Calls has changed */
    NOTICE_BREAKPOINT_MISSING = 1 << 7,
    NOTICE_CHILD_TRAPPED = 1 << 8, /* Slot.after_childs_trap has changed */
};

/* The entries of a Vulkan dispatch table from vkCreateSwapchainKHR up to vkQueuePresentKHR, and
 * those for compute. */
#define DISPATCH_PRESENT 4
typedef struct DispatchEntries {
    __u64 functions[DISPATCH_PRESENT + 1];
    __u64 calls[VULKAN_CALLS];
} DispatchEntries;

#define VULKAN_DEVICES_KEPT 4

typedef struct CodeRange {
    __u64 start, end;
} CodeRange;

#define BREAKPOINT_OPCODE 0xcc

/* Where a probe's breakpoint is, and the bytes that are there without it. */
typedef struct Breakpoint {
    __u64 address, original;
} Breakpoint;

#define BREAKPOINT_PAGES 32
#define GL_DRIVER_RANGES 4
#define CALL_HOMES 4

/* A process's probes on compute calls. */
typedef struct Calls {
    /* Set by the daemon. Probes are replaced by placing the next generation, and then raising this.
     */
    __u32 generation;
    __u32 frugal;                       /* it is in watch depth */
    __u32 placed, probed_late;          /* a bit per Api; see Slot.begun */
    __u16 vulkan_offsets[VULKAN_CALLS]; /* in the dispatch table, or 0 */
    CodeRange homes[CALL_HOMES];        /* a call from here is a driver's own */

    /* Set by the kernel side. */
    __u32 computing;  /* there is something to record */
    __u32 draws;      /* it has presented, so its Vulkan calls are too many and of no use */
    __u32 backed_off; /* until the daemon clears this */
    __u64 paid_until;
    __u64 hits;
} Calls;

/* A desktop program is recorded once it has drawn for so long with no longer pause than this. */
#define STEADY_NS 5000000000ULL
#define STEADY_PAUSE_NS 250000000ULL

#define NAMES_REMEMBERED 128

/* One watched process. The daemon maps the array of these into its memory. */
typedef struct Slot {
    /* Set by the daemon. The kernel side clears `enabled` at an exec or a change of user. */
    __u32 enabled;
    __u32 uid;
    __u32 euid;
    __u32 vulkan_present_offset; /* of present in the loader's dispatch table, or 0 */
    __u32 vulkan_devices_probed; /* follows vulkan_device_count */
    __u64 probed_thread;         /* see Probes */
    __u64 unwatched_since;       /* the start of a gap that the recorder has yet to hear of */

    /* A file that merely has a GL API's functions stands in for its usual library until the API's
     * bit is set here. From then on it may be a hook, which would count each frame again. */
    __u32 named_apis;

    /* Until its first recorded frame, presents are only counted. */
    __u32 desktop;

    /* A Vulkan present from here shows a GL frame that has been counted already. */
    CodeRange gl_drivers[GL_DRIVER_RANGES];

    /* One for each page with probes, up to the first without an address. The kernel side sets the
     * times, and the daemon clears the first when it has put back what was missing. */
    Breakpoint breakpoints[BREAKPOINT_PAGES];
    __u64 unprobed_since, breakpoints_checked_at;

    /* A program makes a context or fetches a queue before it can present. If that was seen, and
     * the present probes were in by then, no frame was missed. The daemon marks the APIs whose
     * probes came later, which matters once such an API presents. Either side sets `late`. */
    __u32 begun, probed_late; /* a bit per Api */
    __u32 late;

    /* Set by the kernel side. */
    __u32 traced;
    __u32 presented; /* a bit per Api */
    __u32 ending;    /* probed_thread has ended with the whole process */
    __u64 presents;  /* marks count as such, here and in last_present */
    __u64 counted;   /* the presents of a desktop program that were not recorded */
    __u64 steady_since, last_counted;
    __u32 notices;
    __u32 lost;
    __u64 exec_id;
    __u64 last_present;
    __u64 time_asleep;
    __u64 stopped_at;
    __u64 orphaned_at;       /* probed_thread ended then, and the process went on */
    __u64 asked_to_end_at;   /* by SIGHUP, SIGINT or SIGTERM */
    __u64 exited_at;         /* when the whole process began to end, or 0 */
    __u32 exit_code;         /* as wait() gives it */
    __u32 after_trap;        /* the bytes behind the last breakpoint that no uprobe claimed, or 0 */
    __u32 after_childs_trap; /* the same in a child that it has forked */
    __u32 vulkan_device_count, vulkan_can_present;
    DispatchEntries vulkan_devices[VULKAN_DEVICES_KEPT]; /* the latest that differ */
    __u16 names_sent[NAMES_REMEMBERED];                  /* some that the recorder has */

    Calls calls;
    Stalls stalls;
} Slot;

/* A record in a process's own ring buffer. Presents, the common case, end at `window`. */
typedef struct Event {
    __u64 time; /* CLOCK_MONOTONIC */
    union {
        __u64 handle; /* drawable, EGLSurface or VkSwapchainKHR */
        __u64 start;
        __u64 value; /* a Annotation's, or a name's number */
    };
    __u32 tid;
    __u32 lost; /* Slot.lost when this was written: a rise marks where events are missing */
    __u8 api;
    __u8 role;
    __u16 kind; /* a Annotation's */
    __s32 mode; /* swap interval or VkPresentModeKHR */
    __u32 cpu_us,
        runnable_us; /* the thread's time so far on a CPU and waiting for one; they wrap */

    union {
        struct {
            __u64 window; /* native window or VkSurfaceKHR */
            __u32 width;
            __u32 height;
        };
        struct {
            __u64
                end; /* of a whole frame or task, which has a `start`; else when the mark was due */
            __u16 names[ANNOTATION_NAMES], depth;
        };
    };
} Event;

/* It takes the place of several events. */
typedef struct NameEvent {
    Event head;
    char text[ANNOTATION_NAME_SIZE];
} NameEvent;

_Static_assert(sizeof(NameEvent) % sizeof(Event) == 0, "a name must fill whole events");

_Static_assert(__builtin_offsetof(Event, role) == __builtin_offsetof(CallHead, role),
               "a call must begin as an event does");

#define EVENT_SHORT_BYTES __builtin_offsetof(Event, window)
