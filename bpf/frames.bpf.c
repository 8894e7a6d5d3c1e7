/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The probe that sees frames. This is where a frame's way through gfxmon begins.
 *
 * One BPF program serves every probed function of GLX, EGL, Vulkan and the ITT collector. The
 * probe's cookie names the process's slot and the function's Role, and the role says which
 * arguments to read. The program stamps the time, and writes an Event into the process's own ring
 * buffer, which its recorder reads. The daemon never sees a frame.
 *
 * There are only entry probes, because a return probe can crash a program that switches stacks.
 */
#include "bpf/annotations.h"
#include "bpf/breakpoints.h"
#include "bpf/desktop.h"
#include "bpf/devices.h"
#include "bpf/egl-damage.h"
#include "bpf/gpu-reports.h"
#include "bpf/own-stack.h"
#include "bpf/present-mode.h"
#include "bpf/return-points.h"
#include "bpf/thread-times.h"
#include "bpf/watchdog.h"
#include "bpf/wayland.h"
#include "bpf/x11.h"
#include "bpf/xlib.h"

char LICENSE[] __weak SEC("license") = "Dual MIT/GPL";

#define SWAPCHAINS_PER_PRESENT_MAX 64
#define WL_EGL_WINDOW_VERSION 3
#define WINDOW_SIDE_MAX 65536

/*
 * A Vulkan driver starts each dispatchable object with this. The loader, if there is one, replaces
 * it with a pointer to its dispatch table.
 */
#define ICD_LOADER_MAGIC 0x01CDC0DE

/* At a program's first present, has the probes on its Vulkan compute calls removed. */
static __always_inline void note_drawing(Call *call) {
    Calls *calls = &call->slot->calls;

    calls->draws = true;
    if (!(calls->placed & 1U << API_VULKAN))
        return;
    slot_notify(call->slot, call->cookie.slot, NOTICE_CALLS);
    call->event.role = ROLE_DRAWS;
    slot_emit(call->slot, call->ring, &call->event, sizeof(CallHead));
    call->event.role = call->cookie.role;
}

/* Does the bookkeeping for a present. */
static __always_inline void before_present(Call *call) {
    Slot *slot = call->slot;
    __u64 now = call->event.time;

    if (__sync_fetch_and_add(&slot->presents, 1) % PRESENTS_PER_BREAKPOINT_CHECK == 0)
        check_breakpoints(call->cookie.slot,
                          __sync_lock_test_and_set(&slot->breakpoints_checked_at, now));
    if (!slot->calls.draws)
        note_drawing(call);
    if (slot_only_counts(slot) && !desktop_is_steady(call))
        return;

    watchdog_note_present(call->cookie.slot, call->event.handle, call->event.tid, now);
    call_note_activity(call);
    call_expect_return(call);
}

/*
 * Returns whether the probed Vulkan function is the one that the program itself called. Each layer
 * and the driver have their own version of a function, and one call runs through several. Only the
 * version in the dispatch table counts. Every dispatchable handle begins with a pointer to that
 * table.
 */
static __always_inline bool called_by_program(Call *call) {
    __u64 offset =
        call->slot->vulkan_present_offset - call->cookie.before_present * word_size(call);
    __u64 table, entry;

    if (read_pointer(call, &table, call->argument[0]) && table == ICD_LOADER_MAGIC)
        return true;
    if (!read_pointer(call, &entry, table + offset)) {
        slot_lose(call->slot, 1);
        return false;
    }
    call->slot->stalls.vulkan_table = table;
    return entry == call->function;
}

static __always_inline bool called_by_gl_driver(const Call *call) {
    const CodeRange *ranges = call->slot->gl_drivers;
    __u64 caller;

    if (!ranges[0].end || !read_pointer(call, &caller, call->stack))
        return false;
    for (int i = 0; i < GL_DRIVER_RANGES; i++)
        if (caller >= ranges[i].start && caller < ranges[i].end)
            return true;
    return false;
}

/* Handles vkQueuePresentKHR(queue, VkPresentInfoKHR *), with one event for each swapchain. */
static __always_inline void vulkan_present(Call *call) {
    __u64 info = call->argument[1], swapchains, images;
    __u32 count, image;

    if (!READ_USER(count, MEMBER(call, info, 32, 16)) ||
        !read_pointer(call, &swapchains, MEMBER(call, info, 40, 20))) {
        slot_lose(call->slot, 1);
        return;
    }
    if (count)
        (void)READ_USER(call->event.handle, swapchains);
    before_present(call);

    __u64 modes = find_present_modes(call, info);
    read_pointer(call, &images, MEMBER(call, info, 48, 24));
    for (__u32 i = 0; i < SWAPCHAINS_PER_PRESENT_MAX && i < count; i++) {
        call->event.image = READ_USER(image, images + i * sizeof(image)) ? image + 1 : 0;
        call->event.mode = read_present_mode(modes, i);
        if (READ_USER(call->event.handle, swapchains + i * sizeof(__u64)))
            slot_emit(call->slot, call->ring, &call->event, EVENT_SHORT_BYTES);
        else
            slot_lose(call->slot, 1);
    }
    if (count > SWAPCHAINS_PER_PRESENT_MAX)
        slot_lose(call->slot, count - SWAPCHAINS_PER_PRESENT_MAX);
}

/* Reads surface, imageExtent, presentMode and oldSwapchain from a VkSwapchainCreateInfoKHR. */
static __always_inline bool read_swapchain_info(Call *call) {
    __u64 info = call->argument[1];
    Event *event = &call->event;

    return READ_USER(event->window, MEMBER(call, info, 24, 12)) &&
           READ_USER(event->width, MEMBER(call, info, 44, 32)) &&
           READ_USER(event->height, MEMBER(call, info, 48, 36)) &&
           READ_USER(event->mode, MEMBER(call, info, 88, 68)) &&
           READ_USER(event->handle, MEMBER(call, info, 96, 76));
}

/* On Wayland a native window is a structure that holds the size. On X11 it is only a number. */
static __always_inline void read_native_window(Call *call) {
    __u64 window = call->argument[2], version;
    __u32 size[2];

    if (read_pointer(call, &version, window) && version == WL_EGL_WINDOW_VERSION &&
        READ_USER(size, window + word_size(call)) && size[0] <= WINDOW_SIDE_MAX &&
        size[1] <= WINDOW_SIDE_MAX) {
        call->event.window = window;
        call->event.width = size[0];
        call->event.height = size[1];
    }
}

/* Tells the daemon when the program fetches a swap function that may have no probe yet. */
static __always_inline void proc_address(Call *call) {
    const char wanted[] = "eglSwapBuffersWithDamage";
    char name[sizeof(wanted)] = {};

    bpf_probe_read_user_str(name, sizeof(name), (const void *)call->argument[0]);
    for (unsigned i = 0; i < sizeof(wanted); i++)
        if (name[i] != wanted[i])
            return;
    slot_notify(call->slot, call->cookie.slot, NOTICE_NEW_POINTERS);
}

/* Handles the calls that create, change and destroy windows and swapchains. */
static __always_inline void window_call(Call *call) {
    Event *event = &call->event;

    switch (call->cookie.role) {
    case ROLE_SURFACE_CREATE:
        read_native_window(call);
        break;
    case ROLE_SURFACE_DESTROY:
        event->handle = call->argument[1];
        break;
    case ROLE_WINDOW_RESIZE:
        event->window = call->argument[0];
        event->width = call->argument[1];
        event->height = call->argument[2];
        break;
    case ROLE_WINDOW_DESTROY:
        event->window = vulkan_handle(call);
        break;
    case ROLE_INTERVAL:
        event->mode = (__s32)call->argument[0];
        break;
    case ROLE_INTERVAL_DISPLAY:
        event->mode = (__s32)call->argument[1];
        break;
    case ROLE_INTERVAL_DRAWABLE:
        event->handle = call->argument[1];
        event->mode = (__s32)call->argument[2];
        break;
    case ROLE_SWAPCHAIN_CREATE:
        if (!called_by_program(call) || !read_swapchain_info(call))
            return;
        event->x11_window = x11_window_of_surface(call, event->window);
        event->kind = read_window_system(event->window);
        break;
    case ROLE_SWAPCHAIN_IMAGES:
    case ROLE_SWAPCHAIN_DESTROY:
        if (!called_by_program(call))
            return;
        event->handle = vulkan_handle(call);
        break;
    default:
        break;
    }
    slot_emit(call->slot, call->ring, event, sizeof(*event));
}

/* The daemon hears of a first GLX context, which may draw into the front buffer and never present.
 */
static __always_inline void context_create(Call *call) {
    __u32 api = 1U << call->cookie.api;

    if (~__sync_fetch_and_or(&call->slot->begun, api) & api & 1U << API_GLX)
        slot_notify(call->slot, call->cookie.slot, NOTICE_GLX_CONTEXT);
}

static __always_inline void dispatch(Call *call) {
    Event *event = &call->event;

    switch (call->cookie.role) {
    case ROLE_PRESENT:
    case ROLE_PRESENT_STUB:
    case ROLE_PRESENT_VENDOR:
        event->handle = call->argument[1];
        if (call->cookie.role == ROLE_PRESENT || damage_hit_is_new_frame(call)) {
            before_present(call);
            slot_emit(call->slot, call->ring, event, EVENT_SHORT_BYTES);
        }
        return;
    case ROLE_PRESENT_VULKAN:
        /* Zink and ANGLE show GL's frames through Vulkan. Such a frame has been counted already. */
        if (called_by_program(call) && !called_by_gl_driver(call))
            vulkan_present(call);
        return;
    case ROLE_PICTURE:
        if (called_by_gl_driver(call))
            call->slot->driver_pictures++;
        else
            call->slot->other_pictures++;
        return;
    case ROLE_PRESENT_END:
        call_reach_return(call);
        return;
    case ROLE_CONTEXT_CREATE:
        context_create(call);
        return;
    case ROLE_DEVICE_QUEUE:
        __sync_fetch_and_or(&call->slot->begun, 1U << API_VULKAN);
        device_queue(call);
        return;
    case ROLE_PROC_ADDRESS:
        proc_address(call);
        return;
    case ROLE_MARKER:
        take_annotation(call);
        return;
    case ROLE_WAYLAND_REQUEST:
        wayland_request(call);
        return;
    case ROLE_WAYLAND_LISTEN:
        wayland_listen(call);
        return;
    case ROLE_WAYLAND_EVENT:
        wayland_event(call);
        return;
    case ROLE_XLIB_EVENT:
        xlib_event(call);
        return;
    case ROLE_GPU_REPORT:
        take_gpu_report(call);
        return;
    case ROLE_X11_PIXMAP:
    case ROLE_X11_PIXMAP_SYNCED:
        x11_pixmap(call);
        return;
    default:
        window_call(call);
    }
}

static __always_inline int on_call(struct pt_regs *registers, bool with_timer) {
    keep_own_stack(registers);

    Call call = {.cookie.value = bpf_get_attach_cookie(registers)};
    const struct task_struct *task = bpf_get_current_task_btf();
    __u32 index = call.cookie.slot;

    stamp_event(&call.event, task);
    call.slot = bpf_map_lookup_elem(&slots, &index);
    call.ring = bpf_map_lookup_elem(&rings, &index);
    if (!call.slot || !call.ring || !call.slot->enabled || !same_program(call.slot, index, task))
        return 0;

    if (call.cookie.stand_in && call.slot->named_apis & (1U << call.cookie.api))
        return 0;
    if (task->ptrace && !call.slot->traced) {
        call.slot->traced = true;
        slot_notify(call.slot, index, NOTICE_DEBUGGER);
    }
    if (!read_arguments(&call, registers)) {
        slot_lose(call.slot, 1);
        return 0;
    }

    call.event.tid = thread_id(task);
    call.event.api = call.cookie.api;
    call.event.role = call.cookie.role;
    dispatch(&call);
    if (with_timer)
        watchdog_postpone(&call.slot->stalls, index, call.event.time);
    return 0;
}

/*
 * The daemon loads one of these two. The second also moves the watchdog's timer, which only some
 * versions of Linux allow a uprobe to do.
 */
SEC("uprobe")
int call_without_timer(struct pt_regs *registers) {
    return on_call(registers, false);
}

SEC("uprobe")
int call_with_timer(struct pt_regs *registers) {
    return on_call(registers, true);
}
