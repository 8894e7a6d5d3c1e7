/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* When does a process present, and on what? One entry probe serves every function; its cookie says
 * which arguments to read. */
#include "bpf/slots.h"

char LICENSE[] __weak SEC("license") = "Dual MIT/GPL";

/* Two clocks read one after the other differ by far less than this unless the machine slept. */
#define SUSPEND_MIN_NS 100000000
#define SWAPCHAINS_PER_PRESENT_MAX 64
#define WL_EGL_WINDOW_VERSION 3
#define WINDOW_SIDE_MAX 65536

/* The leading members of the structures that programs pass, as x86-64 lays them out. */
typedef struct PresentInfo {
    __u64 header[4];
    __u32 swapchain_count;
    __u64 swapchains;
} PresentInfo;

typedef struct SwapchainInfo {
    __u64 header[3];
    __u64 surface;
    __u32 image_count, format, color_space;
    __u32 width, height;
    __u32 layers, usage, sharing, family_count;
    __u64 families;
    __u32 transform, alpha;
    __s32 present_mode;
    __u32 clipped;
    __u64 old_swapchain;
} SwapchainInfo;

typedef struct WaylandWindow {
    __u64 version;
    __u32 width, height;
} WaylandWindow;

typedef struct Call {
    Cookie cookie;
    Slot *slot;
    void *ring;
    __u64 function;
    __u64 argument[3];
    Event event;
} Call;

#define READ_USER(destination, address) \
    (bpf_probe_read_user(&(destination), sizeof(destination), (const void *)(address)) == 0)

/* Probes outlive an exec and a setuid until the daemon removes them. Nothing that the process does
 * after either belongs in the capture. */
static __always_inline bool same_program(Call *call, const struct task_struct *task) {
    Slot *slot = call->slot;
    __u64 exec_id = task->self_exec_id + 1;
    __u32 notice;

    if (!slot->exec_id)
        slot->exec_id = exec_id;

    if (slot->exec_id != exec_id)
        notice = NOTICE_EXEC;
    else if (task->cred->uid.val != slot->uid || task->cred->euid.val != slot->euid)
        notice = NOTICE_USER_CHANGED;
    else
        return true;

    slot_disable(slot, call->cookie.slot, notice);
    return false;
}

/* CLOCK_MONOTONIC stands still in suspend, but runs through the seconds of freezing and waking. */
static __always_inline void before_present(Call *call) {
    Slot *slot = call->slot;
    __u64 now = call->event.time;
    __u64 previous = slot->last_present;
    __u64 asleep = bpf_ktime_get_boot_ns() - now;

    /* A thread that was preempted between the two reads would look like a suspend. */
    if (!previous || (__s64)(asleep - slot->time_asleep) > SUSPEND_MIN_NS) {
        asleep = bpf_ktime_get_boot_ns();
        asleep -= bpf_ktime_get_ns();
        if (previous && (__s64)(asleep - slot->time_asleep) > SUSPEND_MIN_NS) {
            Event pause = {.time = now, .start = previous, .role = ROLE_SUSPENDED};
            slot_emit(slot, call->ring, &pause, EVENT_SHORT_BYTES);
        }
        slot->time_asleep = asleep;
    }

    if (!(slot->begun & (1U << call->cookie.api)) && !slot->late) {
        slot->late = true;
        slot_notify(slot, call->cookie.slot, NOTICE_LATE);
    }

    slot->last_present = now;
    if (!previous)
        slot_notify(slot, call->cookie.slot, NOTICE_FIRST_FRAME);
}

/* Layers and the driver each have their own version of a function, and one call runs through
 * several. Only the one in the dispatch table, which the program itself called, counts. Every
 * dispatchable handle begins with a pointer to that table. */
static __always_inline bool called_by_program(Call *call) {
    __s64 offset = call->slot->vulkan_present_offset + call->cookie.table_index * 8L;
    __u64 table, entry;

    if (!READ_USER(table, call->argument[0]) || !READ_USER(entry, table + offset)) {
        slot_lose(call->slot, 1);
        return false;
    }
    return entry == call->function;
}

static __always_inline void vulkan_present(Call *call) {
    PresentInfo info;

    if (!READ_USER(info, call->argument[1])) {
        slot_lose(call->slot, 1);
        return;
    }

    before_present(call);
    for (__u32 i = 0; i < SWAPCHAINS_PER_PRESENT_MAX && i < info.swapchain_count; i++) {
        if (READ_USER(call->event.handle, info.swapchains + i * sizeof(__u64)))
            slot_emit(call->slot, call->ring, &call->event, EVENT_SHORT_BYTES);
        else
            slot_lose(call->slot, 1);
    }
    if (info.swapchain_count > SWAPCHAINS_PER_PRESENT_MAX)
        slot_lose(call->slot, info.swapchain_count - SWAPCHAINS_PER_PRESENT_MAX);
}

static __always_inline bool read_swapchain_info(Call *call) {
    SwapchainInfo info;

    if (!READ_USER(info, call->argument[1]))
        return false;
    call->event.handle = info.old_swapchain;
    call->event.window = info.surface;
    call->event.width = info.width;
    call->event.height = info.height;
    call->event.mode = info.present_mode;
    return true;
}

/* On Wayland a native window is a structure with the size in it. On X11 it is a mere number. */
static __always_inline void read_native_window(Call *call) {
    WaylandWindow window;

    if (READ_USER(window, call->argument[2]) && window.version == WL_EGL_WINDOW_VERSION &&
        window.width <= WINDOW_SIDE_MAX && window.height <= WINDOW_SIDE_MAX) {
        call->event.window = call->argument[2];
        call->event.width = window.width;
        call->event.height = window.height;
    }
}

/* Copied now, because the device, or the whole process, may be gone when the daemon looks. Some
 * programs ask for their queue in every frame, so each present function is reported once. */
static __always_inline void device_queue(Call *call) {
    Slot *slot = call->slot;
    DispatchEntries entries;
    __u64 table;

    if (!READ_USER(table, call->argument[0]) ||
        !READ_USER(entries, table + slot->vulkan_present_offset - DISPATCH_PRESENT * sizeof(__u64)))
        return;

    __u64 present = entries.functions[DISPATCH_PRESENT];
    for (int i = 0; i < VULKAN_DEVICES_KEPT; i++)
        if (!present || slot->vulkan_devices[i].functions[DISPATCH_PRESENT] == present)
            return;

    slot->vulkan_devices[__sync_fetch_and_add(&slot->vulkan_device_count, 1) %
                         VULKAN_DEVICES_KEPT] = entries;
    slot_notify(slot, call->cookie.slot, NOTICE_NEW_POINTERS);
}

static __always_inline void proc_address(Call *call) {
    const char wanted[] = "eglSwapBuffersWithDamage";
    char name[sizeof(wanted)] = {};

    bpf_probe_read_user_str(name, sizeof(name), (const void *)call->argument[0]);
    for (unsigned i = 0; i < sizeof(wanted); i++)
        if (name[i] != wanted[i])
            return;
    slot_notify(call->slot, call->cookie.slot, NOTICE_NEW_POINTERS);
}

static __always_inline void dispatch(Call *call) {
    Event *event = &call->event;

    switch (call->cookie.role) {
    case ROLE_PRESENT:
    case ROLE_PRESENT_STUB:
    case ROLE_PRESENT_VENDOR:
        event->handle = call->argument[1];
        before_present(call);
        slot_emit(call->slot, call->ring, event, EVENT_SHORT_BYTES);
        return;
    case ROLE_PRESENT_VULKAN:
        if (called_by_program(call))
            vulkan_present(call);
        return;
    case ROLE_CONTEXT_CREATE:
        __sync_fetch_and_or(&call->slot->begun, 1U << call->cookie.api);
        return;
    case ROLE_DEVICE_QUEUE:
        __sync_fetch_and_or(&call->slot->begun, 1U << API_VULKAN);
        device_queue(call);
        return;
    case ROLE_PROC_ADDRESS:
        proc_address(call);
        return;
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
        event->window = call->argument[1];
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
        break;
    case ROLE_SWAPCHAIN_IMAGES:
    case ROLE_SWAPCHAIN_DESTROY:
        if (!called_by_program(call))
            return;
        event->handle = call->argument[1];
        break;
    default:
        break;
    }
    slot_emit(call->slot, call->ring, event, sizeof(*event));
}

static __always_inline int on_call(struct pt_regs *registers) {
    Call call = {.event.time = bpf_ktime_get_ns(),
                 .cookie.value = bpf_get_attach_cookie(registers)};
    const struct task_struct *task = bpf_get_current_task_btf();
    __u32 index = call.cookie.slot;

    call.slot = bpf_map_lookup_elem(&slots, &index);
    call.ring = bpf_map_lookup_elem(&rings, &index);
    if (!call.slot || !call.ring || !call.slot->enabled || !same_program(&call, task))
        return 0;

    call.function = PT_REGS_IP(registers) - call.cookie.skip;
    call.argument[0] = PT_REGS_PARM1(registers);
    call.argument[1] = PT_REGS_PARM2(registers);
    call.argument[2] = PT_REGS_PARM3(registers);
    call.event.tid = task->pid;
    call.event.api = call.cookie.api;
    call.event.role = call.cookie.role;
    dispatch(&call);
    return 0;
}

/* The kernel ties a program to one kind of link when it is loaded. The daemon loads one of these.
 */
SEC("uprobe")
int call_by_perf_link(struct pt_regs *registers) {
    return on_call(registers);
}

SEC("uprobe")
int call_by_multi_link(struct pt_regs *registers) {
    return on_call(registers);
}
