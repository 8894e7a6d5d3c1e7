/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Counts each screen's page flips, and wakes nobody. The daemon asks once a second for the counts
 * of the screens that a process's display server drives.
 *
 * DRM's tracepoints would not do. drm_vblank_event names no card, is silent while the interrupt is
 * switched off, and never fires on NVIDIA's driver. drm_vblank_event_delivered does not tell a flip
 * from a mere wait for a vertical blank. The function that both kinds pass through knows all that.
 */
#include "include/screens.h"
#include "bpf/optional/drm.h"
#include "bpf/sockets.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define CRTCS_MAX 32
#define DESCRIPTION_LASTS_NS 100000000

/* A program connects to its display server early, so that socket has a low number. */
#define DESCRIPTORS_SEARCHED 1024

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct signal_struct___reaper {
    unsigned int is_child_subreaper : 1;
};

struct bpf_iter_meta {
    struct seq_file *seq;
};

struct bpf_iter__task___meta {
    struct bpf_iter_meta *meta;
};

#pragma clang attribute pop

/* The display server is the process that reads the events of the card's master. */
typedef struct Crtc {
    Screen screen;
    __u64 master; /* the address of that drm_file */
    __u64 described_at;
    const struct task_struct *server_task; /* It is gone unless its tgid is still `server`. */
    __u32 server;
    __u32 launcher; /* the server's parent, which may have made its sockets, as KWin's does; or 0 */
} Crtc;

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, CRTCS_MAX);
    __type(key, __u64);
    __type(value, Crtc);
} crtcs SEC(".maps");

static __always_inline Crtc *crtc_of_master(__u32 card, __u32 index, __u64 master) {
    __u64 key = (__u64)card << 32 | index;
    Crtc *crtc = bpf_map_lookup_elem(&crtcs, &key);

    if (crtc && crtc->master == master)
        return crtc;
    bpf_map_update_elem(&crtcs, &key, &(Crtc){.screen.card = card, .master = master}, BPF_ANY);
    return bpf_map_lookup_elem(&crtcs, &key);
}

/* Reads the CRTC's mode and connector, unless that was done lately. Returns whether it is on. */
static __always_inline bool describe(Crtc *crtc, const struct drm_device *device, __u32 index) {
    __u64 now = bpf_ktime_get_ns();

    if (now - crtc->described_at < DESCRIPTION_LASTS_NS)
        return true;

    const struct drm_crtc *hardware = drm_find_crtc(device, index);
    const char *name = hardware ? drm_connector_name(device, hardware) : NULL;
    __u32 period_ns = name ? drm_period_ns(hardware) : 0;
    if (!period_ns)
        return false;

    bpf_probe_read_kernel_str(crtc->screen.name, sizeof(crtc->screen.name), name);
    crtc->screen.period_ns = period_ns;
    crtc->screen.is_variable = BPF_CORE_READ(hardware, state, vrr_enabled);
    crtc->described_at = now;
    return true;
}

/* Linux holds the card's event lock here, so the counts need no atomic operations. */
SEC("fentry/drm_send_event_timestamp_locked")
int BPF_PROG(on_event, const struct drm_device *device, const struct drm_pending_event *event) {
    const struct drm_file *file = BPF_CORE_READ(event, file_priv);
    __u32 type = BPF_CORE_READ(event, event, type);

    if (type < DRM_EVENT_VBLANK || type > DRM_EVENT_CRTC_SEQUENCE ||
        !BPF_CORE_READ(file, is_master) ||
        BPF_CORE_READ(file, master) != BPF_CORE_READ(device, master))
        return 0;

    __u32 index = BPF_CORE_READ((const struct drm_pending_vblank_event *)event, pipe);
    Crtc *crtc = crtc_of_master(BPF_CORE_READ(device, primary, index), index, (__u64)file);
    if (!crtc || !describe(crtc, device, index))
        return 0;

    crtc->screen.flips += type == DRM_EVENT_FLIP_COMPLETE;
    crtc->screen.events++;
    return 0;
}

/* A service manager is no launcher: it makes sockets that nearly every program is connected to. */
static __always_inline __u32 launcher_of(const struct task_struct *task) {
    const struct task_struct *parent = BPF_CORE_READ(task, real_parent);
    const struct signal_struct___reaper *signal = (void *)BPF_CORE_READ(parent, signal);
    __u32 pid = BPF_CORE_READ(parent, tgid);

    return pid == 1 || BPF_CORE_READ_BITFIELD_PROBED(signal, is_child_subreaper) ? 0 : pid;
}

static long note_server(void *map, const void *key, Crtc *crtc, const __u64 *master) {
    const struct task_struct *task = bpf_get_current_task_btf();

    if (crtc->master == *master && crtc->server != (__u32)task->tgid) {
        crtc->screen.since = bpf_ktime_get_ns();
        crtc->screen.server_uid = task->cred->uid.val;
        crtc->launcher = launcher_of(task);
        crtc->server_task = BPF_CORE_READ(task, group_leader);
        crtc->server = task->tgid;
    }
    return 0;
}

SEC("fentry/drm_read")
int BPF_PROG(on_read, const struct file *file) {
    __u64 master = (__u64)BPF_CORE_READ(file, private_data);

    bpf_for_each_map_elem(&crtcs, note_server, &master, 0);
    return 0;
}

typedef struct Search {
    const struct fdtable *table;
    __u32 peers[2];
    bool is_found;
} Search;

static long search_descriptor(__u32 number, Search *search) {
    const struct sock *sock = unix_socket_at(search->table, number);

    if (!sock)
        return 0;

    const struct pid *peer = BPF_CORE_READ(sock, sk_peer_pid);
    __u32 pid = BPF_CORE_READ((const struct upid *)&peer->numbers, nr);
    search->is_found = pid && (pid == search->peers[0] || pid == search->peers[1]);
    return search->is_found;
}

/* Returns whether a socket of @task names the process @one or @other as its peer. */
static __always_inline bool has_peer(const struct task_struct *task, __u32 one, __u32 other) {
    const struct fdtable *table = descriptors_of(task);
    Search search = {table, {one, other}};
    __u32 count = BPF_CORE_READ(table, max_fds);

    bpf_loop(count < DESCRIPTORS_SEARCHED ? count : DESCRIPTORS_SEARCHED, search_descriptor,
             &search, 0);
    return search.is_found;
}

/*
 * A client's socket names the process that began to listen at its other end. For Xwayland that is
 * the compositor, but in Flatpak it is `flatpak run`, which hands the compositor that end. The
 * server's socket names the process that connected, so the server's are searched too.
 */
static __always_inline bool is_client(const struct task_struct *task, const Crtc *crtc) {
    const struct task_struct *server = crtc->server_task;
    __u32 process = BPF_CORE_READ(task, tgid);

    return process == crtc->server || has_peer(task, crtc->server, crtc->launcher) ||
           ((__u32)BPF_CORE_READ(server, tgid) == crtc->server && has_peer(server, process, 0));
}

typedef struct Listing {
    struct seq_file *out;
    const struct task_struct *task;
} Listing;

static long list_screen(void *map, const void *key, Crtc *crtc, const Listing *listing) {
    if (crtc->server && is_client(listing->task, crtc))
        bpf_seq_write(listing->out, &crtc->screen, sizeof(Screen));
    return 0;
}

/* Writes each Screen that the thread's process drives, or whose server it is connected to. */
SEC("iter/task")
int list_screens(struct bpf_iter__task *context) {
    Listing listing = {((struct bpf_iter__task___meta *)context)->meta->seq, context->task};

    if (listing.task)
        bpf_for_each_map_elem(&crtcs, list_screen, &listing, 0);
    return 0;
}
