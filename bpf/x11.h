/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Sees a driver send a frame to the X server with the Present extension. The event has the window
 * and the serial number by which the server will later report on that frame. It also names the
 * server, as Linux knows it from the other end of the program's socket. So the recorder never has
 * to guess the server from $DISPLAY.
 */
#pragma once

#include "bpf/present-mode.h"
#include "bpf/sockets.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct sockaddr_un {
    unsigned short sun_family;
};

struct unix_address {
    int len;
    struct sockaddr_un name[];
};

struct unix_sock {
    struct unix_address *addr;
    struct sock *peer;
};

#pragma clang attribute pop

/* These are PresentOptionAsync and PresentOptionAsyncMayTear. */
#define OPTIONS_WITHOUT_VSYNC (1 | 16)

/* Fills in the event's server if @fd is connected to a local X server's usual socket. */
static __always_inline void read_x11_server(Event *event, __u32 fd) {
    const struct fdtable *table = descriptors_of(bpf_get_current_task_btf());
    const struct sock *sock =
        bpf_core_type_exists(struct unix_sock) ? unix_socket_at(table, fd) : NULL;
    char prefix[sizeof(X11_SOCKET_PREFIX) - 1];

    if (!sock)
        return;

    const struct unix_sock *peer = (const void *)BPF_CORE_READ((struct unix_sock *)sock, peer);
    const struct unix_address *address = BPF_CORE_READ(peer, addr);
    const char *name = (const char *)address + bpf_core_field_offset(address->name);
    const char *path = name + sizeof(unsigned short);

    /* An abstract socket has the same name after a NUL. */
    if (bpf_probe_read_kernel(prefix, 1, path) == 0 && !prefix[0])
        path++;

    __u64 digits = name + BPF_CORE_READ(address, len) - path - sizeof(prefix);
    if (digits >= sizeof(event->display) || bpf_probe_read_kernel(prefix, sizeof(prefix), path) < 0)
        return;
    for (unsigned i = 0; i < sizeof(prefix); i++)
        if (prefix[i] != X11_SOCKET_PREFIX[i])
            return;

    /* The mask shows the verifier the bound that was checked above. */
    barrier_var(digits);
    bpf_probe_read_kernel(event->display, digits & (sizeof(event->display) - 1),
                          path + sizeof(prefix));
    event->x11.server_pid = pid_number(BPF_CORE_READ(sock, sk_peer_pid));
}

/*
 * Returns whether the recorder has to see this request at once. It must start listening to a new
 * window before the frame is displayed, and would otherwise look only a second later.
 */
static __always_inline bool begins_vsync(Slot *slot, const Event *event) {
    __u32 window = event->has_vsync ? event->x11.window : 0;
    __u32 *known = &slot->x11_windows[event->x11.window % X11_WINDOWS_KEPT];
    bool is_new = *known != window || event->x11.serial == 1;

    *known = window;
    return window && is_new;
}

/*
 * Handles xcb_present_pixmap(connection, window, pixmap, serial, ...) and its variants. On i386 the
 * first word of the arguments is the address of the result.
 */
static __always_inline void x11_pixmap(Call *call) {
    bool is_32bit = call->cookie.is_32bit, is_synced = call->cookie.role == ROLE_X11_PIXMAP_SYNCED;
    __u64 options_word = is_32bit ? (is_synced ? 17 : 13) : (is_synced ? 8 : 6);
    __u32 words[FRAME_ARGUMENTS], options, fd;
    Event *event = &call->event;

    if (is_32bit && READ_USER(words, call->stack + 2 * sizeof(__u32)))
        for (int i = 0; i < FRAME_ARGUMENTS; i++)
            call->argument[i] = words[i];

    /* An xcb_connection_t begins with an int, a pointer and its descriptor. */
    if (!READ_USER(options, call->stack + options_word * word_size(call)) ||
        !READ_USER(fd, call->argument[0] + 2 * word_size(call)))
        return;

    event->role = ROLE_X11_PIXMAP;
    event->has_vsync = !(options & OPTIONS_WITHOUT_VSYNC);
    event->x11.window = call->argument[1];
    event->x11.pixmap = call->argument[2];
    event->x11.serial = call->argument[3];
    read_x11_server(event, fd);
    slot_emit_with(call->slot, call->ring, event, sizeof(*event),
                   begins_vsync(call->slot, event) ? BPF_RB_FORCE_WAKEUP
                                                   : ring_wakeup(call->ring, sizeof(*event)));
}

/*
 * Returns the X11 window of a VkSurfaceKHR, or 0. The handle points to one of the structures of
 * Vulkan's vk_icd.h, which for X11 has the platform, the connection and the window.
 */
static __always_inline __u32 x11_window_of_surface(const Call *call, __u64 surface) {
    WindowSystem system = read_window_system(surface);
    bool is_x11 = system == WINDOW_SYSTEM_XCB || system == WINDOW_SYSTEM_XLIB;
    __u32 window;

    return is_x11 && READ_USER(window, surface + 2 * word_size(call)) ? window : 0;
}
