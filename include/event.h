/* SPDX-License-Identifier: MIT */
/*
 * The contract of the BPF programs with the daemon and the recorders.
 *
 * The daemon gives each watched process a Slot of shared state, and each probe a Cookie that says
 * what the probed function is. When a probe is hit, the BPF program writes an Event into the
 * process's own ring buffer, and the recorder reads it from there.
 */
#pragma once

#include "include/annotation.h"
#include "include/calls.h"
#include "include/evidence.h"
#include "include/gpu-jobs.h"
#include "include/return-points.h"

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

/* What a probed function does, and so which of its arguments the probe reads. */
typedef enum Role {
    ROLE_PRESENT,        /* (display, surface) */
    ROLE_PRESENT_STUB,   /* the same, in glvnd's dispatch stub of an extension */
    ROLE_PRESENT_VENDOR, /* the same, in the driver's function behind that stub */
    ROLE_PRESENT_VULKAN, /* (queue, VkPresentInfoKHR *) */
    ROLE_CONTEXT_CREATE,
    ROLE_SURFACE_CREATE,    /* (display, config, native window) */
    ROLE_SURFACE_DESTROY,   /* (display, surface) */
    ROLE_WINDOW_RESIZE,     /* (wl_egl_window *, width, height) */
    ROLE_WINDOW_DESTROY,    /* (instance, VkSurfaceKHR) */
    ROLE_INTERVAL,          /* (interval), for the thread's current surface */
    ROLE_INTERVAL_DISPLAY,  /* (display, interval), for the thread's current surface */
    ROLE_INTERVAL_DRAWABLE, /* (display, drawable, interval) */
    ROLE_SWAPCHAIN_CREATE,  /* (device, VkSwapchainCreateInfoKHR *) */
    ROLE_SWAPCHAIN_IMAGES,  /* (device, swapchain): first shows a new swapchain's handle */
    ROLE_SWAPCHAIN_DESTROY, /* (device, swapchain) */
    ROLE_DEVICE_QUEUE,      /* (device): the device's dispatch table is complete */
    ROLE_PROC_ADDRESS,      /* (name) */
    ROLE_MARKER,            /* (Annotation *) */
    ROLE_WAYLAND_REQUEST,   /* (proxy, opcode, interface, version, flags, arguments) */
    ROLE_WAYLAND_LISTEN,    /* (proxy) */
    ROLE_WAYLAND_EVENT,     /* (description, function, result, values), at a call of ffi_call */
    ROLE_XLIB_EVENT,        /* (display, previous, element) */
    ROLE_MESSAGE,           /* not a call: what those four have found; see messages.h */
    ROLE_NAME,              /* not a call: the event is a NameEvent */
    /*
     * These events begin with a CallHead. ROLE_BACK_OFF and ROLE_DRAWS have nothing more, and say
     * that calls go unrecorded from here on.
     */
    ROLE_CALL,
    ROLE_RETURN,
    ROLE_DATA,
    ROLE_BACK_OFF,
    ROLE_DRAWS,
    /*
     * These are not calls. They say that the time from Event.start to Event.time belongs to no
     * frame.
     */
    ROLE_STOPPED,
    ROLE_SUSPENDED,
    /* The Vulkan layer's marker. Event.kind is its GpuObstacle, and Event.mode its number. */
    ROLE_GPU_REPORT, /* (GpuReport *) */
    /* A driver sends a frame to the X server. The two requests differ in their later arguments. */
    ROLE_X11_PIXMAP, /* (connection, window, pixmap, serial, ...) */
    ROLE_X11_PIXMAP_SYNCED,
    ROLE_PRESENT_END, /* the present call that began at Event.start has returned */
    /* include/gpu-jobs.h describes these two. */
    ROLE_GPU_QUEUED,
    ROLE_GPU_DONE,
    ROLE_PICTURE, /* an X11 request that can show a picture without a present; it is only counted */
} Role;

/* The BPF cookie of a probe on a graphics function or on the ITT collector. */
typedef union Cookie {
    __u64 value;
    struct {
        __u64 slot : 10;
        __u64 api : 4;
        __u64 role : 6;
        __u64 is_32bit : 1;       /* the probed code is for i386 */
        __u64 stand_in : 1;       /* see Slot.named_apis */
        __u64 before_present : 3; /* Vulkan: entries before present in the dispatch table */
        __u64 vendor : 3;         /* tells a process's EGL drivers apart */

        /* These are the members of ProbePoint. */
        __u64 skip : 6;
        __u64 registers : 16;
        __u64 stack : 14;
    };
} Cookie;

#define SLOT_COUNT 1024

/* In the map of rings, the evidence rings follow the event rings. */
#define EVIDENCE_RING_OF(slot) (SLOT_COUNT + (slot))
#define EVENT_RING_BYTES (1024 * 1024)
#define PROFILE_RING_BYTES (8 * EVENT_RING_BYTES)

/* The reasons for which a BPF program wakes the daemon, as bits of Slot.notices. */
enum {
    NOTICE_FIRST_FRAME = 1 << 0,
    NOTICE_NEW_POINTERS = 1 << 1, /* the program has fetched functions that may have no probe */
    NOTICE_EXEC = 1 << 2,
    NOTICE_USER_CHANGED = 1 << 3,
    NOTICE_LATE = 1 << 4,
    NOTICE_DEBUGGER = 1 << 5,
    NOTICE_CALLS = 1 << 6, /* Slot.calls has changed */
    NOTICE_BREAKPOINT_MISSING = 1 << 7,
    NOTICE_CHILD_TRAPPED = 1 << 8, /* Slot.after_childs_trap has changed */
    NOTICE_RETURN_POINTS = 1 << 9, /* Slot.returns has changed */
    NOTICE_STALE_EVENTS = 1 << 10, /* Slot.waiting has many unwanted events */
    NOTICE_GLX_CONTEXT = 1 << 11,  /* the program has made its first GLX context */
};

/*
 * A copy of a Vulkan dispatch table's entries: those from vkCreateSwapchainKHR to
 * vkQueuePresentKHR, and those for compute.
 */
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

/* The address of a probe's breakpoint, and the eight bytes that the file has there. */
typedef struct Breakpoint {
    __u64 address, original;
} Breakpoint;

#define BREAKPOINT_PAGES 32
#define GL_DRIVER_RANGES 6
#define DRIVER_CODE_RANGES 4

/* The part of a Slot that is about compute calls. */
typedef struct Calls {
    /*
     * The daemon sets this group. A probe counts only if its cookie has the current generation, so
     * the daemon replaces probes by placing the next generation and then raising this.
     */
    __u32 generation;
    __u32 in_watch_depth;               /* not a profile: fewer probes, and a rate limit */
    __u32 placed, probed_late;          /* a bit per Api; see Slot.begun */
    __u16 vulkan_offsets[VULKAN_CALLS]; /* each function's offset in the dispatch table, or 0 */
    CodeRange driver_code[DRIVER_CODE_RANGES]; /* a call from these ranges is the driver's own */

    /* The BPF programs set this group. */
    __u32 computing;  /* the process has made calls that are worth recording */
    __u32 draws;      /* the process has presented, so its Vulkan compute calls are ignored */
    __u32 backed_off; /* the rate limit was exceeded; the daemon clears this */
    __u64 paid_until;
    __u64 hits;
} Calls;

/* The part of a Slot that is about a desktop program's first frames; see bpf/desktop.h. */
typedef struct WaitingFrames {
    __u64 first_present, last_present;
    __u64 steady_since, steady_position; /* the time and the ring's position at the last pause */
    __u64 dropped_position;              /* the ring's events before this position are unwanted */
    __u64 dropped_presents;              /* the number of presents among those */
} WaitingFrames;

#define NAMES_REMEMBERED 128
#define X11_WINDOWS_KEPT 8

/* A local X server's socket has this name, followed by the number of its display. */
#define X11_SOCKET_PREFIX "/tmp/.X11-unix/X"

/* The state of one watched process. The daemon maps the array of slots into its own memory. */
typedef struct Slot {
    /* The daemon sets this group. A BPF program clears `enabled` at an exec or a change of user. */
    __u32 enabled;
    __u32 uid;
    __u32 euid;
    __u32 vulkan_present_offset; /* the offset of present in the loader's dispatch table, or 0 */
    __u32 vulkan_devices_probed; /* catches up with vulkan_device_count as probes are placed */
    __u64 probed_thread;         /* the thread that the probes are tied to; see Probes */
    __u64 unwatched_since;       /* the start of a gap that the recorder has not been told of */
    __u64 gpu_jobs_since;        /* since when the process's GPU jobs are timed, or 0 */

    /*
     * The APIs whose usual library is probed, a bit each. Until an API's bit is set, any file that
     * exports its functions stands in for that library. Afterwards such a file may be a hook, which
     * would count each frame a second time.
     */
    __u32 named_apis;

    /* Set for a desktop program, which gets no recorder until it draws steadily. */
    __u32 desktop;

    /* Set if the user has asked for input latency. Otherwise no probe looks at an input event. */
    __u32 input_latency;

    /* The code of the GL drivers. A Vulkan present from there shows a frame that GL has counted. */
    CodeRange gl_drivers[GL_DRIVER_RANGES];

    /*
     * One breakpoint for each page with probes; an address of 0 ends the list. The BPF programs set
     * the two times, and the daemon clears unprobed_since when it has restored the breakpoints.
     */
    Breakpoint breakpoints[BREAKPOINT_PAGES];
    __u64 unprobed_since, breakpoints_checked_at;

    /*
     * These tell whether the first frames were missed. A program has to make a context or fetch a
     * queue before it can present, which sets the API's bit in `begun`. If the present probes were
     * in place by then, no frame was missed; otherwise the daemon sets the bit in `probed_late`.
     * Either side sets `late` once an API presents that has not begun or was probed late.
     */
    __u32 begun, probed_late; /* a bit per Api */
    __u32 late;

    /* The BPF programs set this group. */
    __u32 traced;
    __u32 presented; /* a bit per Api */
    __u32 ending;    /* probed_thread has exited together with the whole process */
    __u64 presents;  /* annotations count as presents, here and in last_present */
    __u64 driver_pictures, other_pictures; /* the hits of ROLE_PICTURE, by who made the call */
    __u32 notices;
    __u32 lost;
    __u64 exec_id;
    __u64 last_present;
    __u64 time_asleep;
    __u64 stopped_at;
    __u64 orphaned_at;       /* when probed_thread exited while the process went on */
    __u64 asked_to_end_at;   /* when the process got SIGHUP, SIGINT or SIGTERM */
    __u64 exited_at;         /* when the whole process began to end, or 0 */
    __u32 exit_code;         /* the status as wait() returns it */
    __u32 after_trap;        /* the code behind the last breakpoint that raised SIGTRAP, or 0 */
    __u32 after_childs_trap; /* the same, for a child that the process has forked */
    __u32 vulkan_device_count, vulkan_can_present;
    DispatchEntries vulkan_devices[VULKAN_DEVICES_KEPT]; /* the latest distinct tables */
    __u32 x11_windows[X11_WINDOWS_KEPT];                 /* a cache; see begins_vsync() */
    __u16 names_sent[NAMES_REMEMBERED];                  /* a cache; see send_name() */

    WaitingFrames waiting;
    Returns returns;
    Calls calls;
    Stalls stalls;
} Slot;

/* A record in a process's event ring. A present, the common case, is cut off before `window`. */
typedef struct Event {
    __u64 time; /* CLOCK_MONOTONIC */
    union {
        __u64 handle; /* drawable, EGLSurface or VkSwapchainKHR */
        __u64 start;
        __u64 value;     /* Annotation.value, or the number of a name */
        char display[8]; /* what follows X11_SOCKET_PREFIX in the server's address, or nothing */
    };
    __u32 tid;
    __u32 lost; /* Slot.lost when this was written: a rise shows where events are missing */
    __u8 api;
    __u8 role;
    union {
        __u8 kind;      /* an AnnotationKind, a MessageKind or a WindowSystem */
        __u8 image;     /* a Vulkan present's image index plus one, or 0 */
        __u8 has_vsync; /* for ROLE_X11_PIXMAP */
    };
    __u8 has_exact_times; /* otherwise cpu_us may be a scheduler's tick behind */
    __s32 mode;           /* swap interval or VkPresentModeKHR; in a present, that plus one or 0 */
    union {
        /* The thread's total time on a CPU, and waiting for one. Both wrap around. */
        struct {
            __u32 cpu_us, runnable_us;
        };
        __u32 x11_window; /* that of a new swapchain, or 0 */
    };

    union {
        struct {
            __u64 window; /* native window or VkSurfaceKHR */
            __u32 width;
            __u32 height;
        };
        struct {
            /* The end of a whole frame or task, or else the time that the annotation is about. */
            __u64 end;
            __u16 names[ANNOTATION_NAMES], depth;
        };
        struct {
            __u64 presented_at, busy_ns; /* as in GpuReport */
        };
        struct {
            __u32 window, pixmap, serial, server_pid;
        } x11;
    };
} Event;

/* The text of a name. It takes up the room of several events. */
typedef struct NameEvent {
    Event head;
    char text[ANNOTATION_NAME_SIZE];
} NameEvent;

_Static_assert(sizeof(NameEvent) % sizeof(Event) == 0, "a name must fill whole events");

_Static_assert(__builtin_offsetof(Event, role) == __builtin_offsetof(CallHead, role),
               "a call must begin as an event does");

_Static_assert(sizeof(Cookie) == 8 && sizeof(CallCookie) == 8, "a BPF cookie has 64 bits");
_Static_assert((int)LAYER_HELLO == ANNOTATION_HELLO, "both shims send the same greeting");

#define EVENT_SHORT_BYTES __builtin_offsetof(Event, window)
