/* SPDX-License-Identifier: MIT */
#include "daemon/attach/bpf.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/btf.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "daemon/apis/signature.h"
#include "daemon/base/perf-event.h"
#include "daemon/base/rights.h"
#include "gfxmon.skel.h"

#define UPROBE_PMU_TYPE "/sys/bus/event_source/devices/uprobe/type"
#define LINUX_BTF "/sys/kernel/btf/vmlinux"

/* The inode of the initial pid namespace: PROC_PID_INIT_INO in Linux. */
#define INITIAL_PID_NAMESPACE 0xEFFFFFFC

#define QUIET_NS (2 * NS_PER_S)
#define LEASES_WORTH_WAITING_MAX 64

struct BpfSystem {
    struct gfxmon *skeleton;
    ProbeProgram program;
    int own_event;
    Slot *slots;
    Lease *leases[SLOT_COUNT];
    unsigned lease_count;
    int64_t last_change_ns; /* when a lease was last taken or disabled */
    struct ring_buffer *doorbell;
    sd_event_source *doorbell_source;
};

int multi_link_create(int program, const char *path, const uint64_t *offsets,
                      const uint64_t *cookies, unsigned count, pid_t pid, bool on_return) {
    struct {
        uint32_t program, target, attach_type, flags;
        uint64_t path, offsets, ref_counter_offsets, cookies;
        uint32_t count, multi_flags, pid, padding;
    } attributes = {
        .program = program,
        .attach_type = ATTACH_TYPE_UPROBE_MULTI,
        .path = (uintptr_t)path,
        .offsets = (uintptr_t)offsets,
        .cookies = (uintptr_t)cookies,
        .count = count,
        .multi_flags = on_return, /* BPF_F_UPROBE_MULTI_RETURN */
        .pid = pid,
    };
    long fd = syscall(SYS_bpf, BPF_LINK_CREATE, &attributes, sizeof(attributes));

    return fd < 0 ? -errno : (int)fd;
}

int empty_program_of_type(unsigned type, unsigned attach_type) {
    const struct bpf_insn return_zero[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                           {.code = BPF_JMP | BPF_EXIT}};
    LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = attach_type);

    return bpf_prog_load(type, NULL, "Dual MIT/GPL", return_zero, COUNT_OF(return_zero), &options);
}

int empty_program_load(bool for_multi_links) {
    return empty_program_of_type(BPF_PROG_TYPE_KPROBE,
                                 for_multi_links ? ATTACH_TYPE_UPROBE_MULTI : 0);
}

/*
 * Tests for uprobe_multi links that count all threads. Linux with multi links gets as far as
 * refusing "/" for not being a regular file. Its first versions counted only the main thread, and
 * the change that mended that also made a negative pid invalid.
 */
static bool multi_links_work(void) {
    _cleanup_(closep) int program = empty_program_load(true);
    const uint64_t offset = 0;

    return program >= 0 && multi_link_create(program, "/", &offset, NULL, 1, 0, false) == -EBADF &&
           multi_link_create(program, "/", &offset, NULL, 1, -1, false) == -EINVAL;
}

int bpf_system_find_uprobes(unsigned *perf_type, Reason *why) {
    _cleanup_(fclosep) FILE *type = fopen(UPROBE_PMU_TYPE, "re");

    if (!type || fscanf(type, "%u", perf_type) != 1)
        return reason_set(why, REASON_NO_UPROBES, UPROBE_PMU_TYPE " is missing");
    return 0;
}

int bpf_system_find_btf(Reason *why) {
    _cleanup_(fclosep) FILE *file = fopen(LINUX_BTF, "re");
    uint16_t magic;

    if (!file)
        return reason_set_errno(why, REASON_NO_BTF, errno, LINUX_BTF);
    if (fread(&magic, sizeof(magic), 1, file) != 1 || magic != BTF_MAGIC)
        return reason_set(why, REASON_NO_BTF, LINUX_BTF " is not a BTF file");
    return 0;
}

static uint32_t own_pid_namespace(void) {
    struct stat st;

    return stat("/proc/self/ns/pid", &st) == 0 && st.st_ino != INITIAL_PID_NAMESPACE ? st.st_ino
                                                                                     : 0;
}

static int load_programs(BpfSystem *bpf, bool with_timer) {
    gfxmon__destroy(bpf->skeleton);
    if (!(bpf->skeleton = gfxmon__open()))
        return -errno;

    struct bpf_program *timed = bpf->skeleton->progs.call_with_timer;
    struct bpf_program *untimed = bpf->skeleton->progs.call_without_timer;
    bpf_program__set_autoload(with_timer ? untimed : timed, false);

    /* Linux ties a program to one kind of link when the program is loaded. */
    struct bpf_program *used[] = {
        with_timer ? timed : untimed, bpf->skeleton->progs.on_compute_call,
        bpf->skeleton->progs.on_compute_return, bpf->skeleton->progs.hold_device};
    if (bpf->program.multi_links)
        FOREACH_ARRAY (each, used, COUNT_OF(used))
            bpf_program__set_expected_attach_type(*each, ATTACH_TYPE_UPROBE_MULTI);

    /* daemon/sampling/ attaches these while it needs them. */
    const typeof(bpf->skeleton->progs) *programs = &bpf->skeleton->progs;
    struct bpf_program *on_demand[] = {
        programs->on_switch,  programs->on_waking,    programs->snapshot, programs->time_waits,
        programs->note_waker, programs->enrol_thread, programs->sweep};
    FOREACH_ARRAY (each, on_demand, COUNT_OF(on_demand))
        bpf_program__set_autoattach(*each, false);

    bpf->skeleton->rodata->cpu_count = sysconf(_SC_NPROCESSORS_ONLN);
    bpf->skeleton->rodata->daemon_pid_namespace = own_pid_namespace();
    for (size_t i = 0; call_at(i); i++) {
        Signature signature;

        assert(i < CALL_FUNCTIONS_MAX);
        signature_parse(&signature, i);
        bpf->skeleton->rodata->call_plans[i] = signature.plan;
    }

    int r = gfxmon__load(bpf->skeleton) ?: gfxmon__attach(bpf->skeleton);
    bpf->program.fd = bpf_program__fd(used[0]);
    bpf->program.call_fd = bpf_program__fd(used[1]);
    bpf->program.return_fd = bpf_program__fd(used[2]);
    bpf->program.holding_fd = bpf_program__fd(used[3]);
    bpf->program.return_point_fd = bpf_program__fd(bpf->skeleton->progs.on_return_point);
    return r;
}

static int load(BpfSystem *bpf, Reason *why) {
    if (bpf_system_find_uprobes(&bpf->program.perf_type, why) < 0 || bpf_system_find_btf(why) < 0)
        return -ECANCELED;

    /*
     * libbpf's messages are the verifier's log and hints for developers, so users do not get them.
     */
    if (!getenv("GFXMON_DEBUG_BPF"))
        libbpf_set_print(NULL);

    /* Only loading the program shows whether this version of Linux lets a uprobe touch a timer. */
    bpf->program.multi_links = multi_links_work();
    int r =
        bpf->program.multi_links && load_programs(bpf, true) >= 0 ? 0 : load_programs(bpf, false);

    /* The verifier and a security module both refuse with EACCES. An empty program tells which. */
    _cleanup_(closep) int empty = r == -EACCES ? empty_program_load(false) : -1;
    if (empty >= 0)
        return reason_set(
            why, REASON_KERNEL_UNSUPPORTED,
            "the BPF verifier rejects gfxmon's programs; set GFXMON_DEBUG_BPF=1 to see why");
    return r < 0 ? rights_explain(why, r, REASON_KERNEL_UNSUPPORTED, "loading the BPF programs")
                 : 0;
}

/*
 * The first per-thread perf event on the machine waits for an RCU grace period, which takes most of
 * the time before a program's first frame. With this event kept open, no probe is the first.
 */
static int open_own_event(void) {
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .disabled = true};

    return perf_event_open(attributes, 0, -1);
}

int bpf_system_try_loading(Reason *why) {
    _cleanup_(freep) BpfSystem *bpf = calloc(1, sizeof(*bpf));

    if (!bpf)
        return reason_out_of_memory(why);

    int r = load(bpf, why);
    gfxmon__destroy(bpf->skeleton);
    return r;
}

static int on_ring(void *data, void *record, size_t size) {
    BpfSystem *bpf = data;
    uint32_t index = *(const uint32_t *)record;
    unsigned notices = __atomic_exchange_n(&bpf->slots[index].notices, 0, __ATOMIC_SEQ_CST);
    const Lease *lease = bpf->leases[index];

    if (lease && lease->handler)
        lease->handler(lease->data, notices);

    /* An error ends libbpf's loop, which a process with endless notices would keep going. */
    return -EAGAIN;
}

void bpf_system_catch_up(BpfSystem *bpf) {
    for (int i = 0; i < SLOT_COUNT && ring_buffer__consume(bpf->doorbell) == -EAGAIN; i++)
        continue;
}

static int on_doorbell(sd_event_source *source, int fd, uint32_t events, void *bpf) {
    bpf_system_catch_up(bpf);
    return 0;
}

int bpf_system_new(BpfSystem **out, sd_event *event, Reason *why) {
    BpfSystem *bpf = *out = calloc(1, sizeof(*bpf));

    if (!bpf)
        return reason_out_of_memory(why);

    bpf->own_event = open_own_event();
    int r = load(bpf, why);
    if (r < 0)
        return r;

    void *slots = mmap(NULL, SLOT_COUNT * sizeof(Slot), PROT_READ | PROT_WRITE, MAP_SHARED,
                       bpf_map__fd(bpf->skeleton->maps.slots), 0);
    if (slots == MAP_FAILED)
        return reason_set_errno(why, REASON_KERNEL_UNSUPPORTED, errno, "mapping a BPF array");
    bpf->slots = slots;

    int doorbell = bpf_map__fd(bpf->skeleton->maps.doorbell);
    bpf->doorbell = ring_buffer__new(doorbell, on_ring, bpf, NULL);
    r = bpf->doorbell
            ? sd_event_add_io(event, &bpf->doorbell_source, doorbell, EPOLLIN, on_doorbell, bpf)
            : -errno;
    if (r < 0)
        return reason_set_errno(why, REASON_KERNEL_UNSUPPORTED, r, "opening a BPF ring buffer");
    return 0;
}

void bpf_system_free(BpfSystem *bpf) {
    if (!bpf)
        return;
    sd_event_source_disable_unref(bpf->doorbell_source);
    ring_buffer__free(bpf->doorbell);
    if (bpf->slots)
        munmap(bpf->slots, SLOT_COUNT * sizeof(Slot));
    gfxmon__destroy(bpf->skeleton);
    closep(&bpf->own_event);
    free(bpf);
}

const ProbeProgram *bpf_system_probe_program(const BpfSystem *bpf) {
    return &bpf->program;
}

StallPrograms bpf_system_stall_programs(const BpfSystem *bpf) {
    const struct gfxmon *skeleton = bpf->skeleton;

    return (StallPrograms){
        .start_watchdog = bpf_program__fd(skeleton->progs.start_watchdog),
        .on_sample = bpf_program__fd(skeleton->progs.on_sample),
        .on_scheduler = {bpf_program__fd(skeleton->progs.on_switch),
                         bpf_program__fd(skeleton->progs.on_waking)},
        .snapshot = bpf_program__fd(skeleton->progs.snapshot),
        .time_waits = {bpf_program__fd(skeleton->progs.enrol_thread),
                       bpf_program__fd(skeleton->progs.note_waker),
                       bpf_program__fd(skeleton->progs.time_waits)},
        .copy_wait_stack = bpf_program__fd(skeleton->progs.copy_wait_stack),
        .sweep = bpf_program__fd(skeleton->progs.sweep),
        .alarms = bpf_map__fd(skeleton->maps.alarms),
        .rings = bpf_map__fd(skeleton->maps.rings),
        .snapshot_requests = bpf_map__fd(skeleton->maps.snapshot_requests),
        .open_stall = &skeleton->bss->open_stall,
    };
}

int bpf_system_share_maps(const BpfSystem *bpf, struct bpf_object *object) {
    const typeof(bpf->skeleton->maps) *maps = &bpf->skeleton->maps;
    const struct bpf_map *shared[] = {maps->slots, maps->rings, maps->doorbell,
                                      maps->process_slots};

    FOREACH_ARRAY (map, shared, COUNT_OF(shared)) {
        struct bpf_map *copy = bpf_object__find_map_by_name(object, bpf_map__name(*map));
        int r = copy ? bpf_map__reuse_fd(copy, bpf_map__fd(*map)) : -ENOENT;

        if (r < 0)
            return r;
    }
    return 0;
}

int bpf_system_cpu_changes(const BpfSystem *bpf) {
    return bpf_map__fd(bpf->skeleton->maps.cpu_changes);
}

uint64_t bpf_system_time_until_quiet_us(const BpfSystem *bpf) {
    if (bpf->lease_count > LEASES_WORTH_WAITING_MAX)
        return 0;
    return MAX(bpf->last_change_ns + QUIET_NS - clock_ns(CLOCK_MONOTONIC), 0) / NS_PER_US;
}

int lease_register_process(const Lease *lease, int pidfd) {
    return bpf_map_update_elem(bpf_map__fd(lease->bpf->skeleton->maps.process_slots), &pidfd,
                               &lease->index, 0);
}

int lease_take(Lease *lease, BpfSystem *bpf, const Process *process, int pidfd, bool profile,
               NoticeHandler *handler, void *data, Reason *why) {
    unsigned index = 0;

    while (index < SLOT_COUNT && bpf->leases[index])
        index++;
    if (index == SLOT_COUNT)
        return reason_set(why, REASON_TOO_MANY_PROGRAMS,
                          "the limit is %d programs for all users together", SLOT_COUNT);

    _cleanup_(closep) int ring =
        bpf_map_create(BPF_MAP_TYPE_RINGBUF, "gfxmon_events", 0, 0,
                       profile ? PROFILE_RING_BYTES : EVENT_RING_BYTES, NULL);
    if (ring < 0)
        return reason_set_errno(why, REASON_PROBE_REFUSED, ring, "creating the event buffer");

    bpf->slots[index] = (Slot){.enabled = true,
                               .uid = process->uid,
                               .euid = process->euid,
                               .probed_thread = process->thread,
                               .calls.in_watch_depth = !profile};
    int r = lease_register_process(&(Lease){bpf, index}, pidfd);
    if (r == -ENOENT)
        return reason_set(why, REASON_ENDED_DURING_ATTACH, "%d", process->pid);
    if (r < 0)
        return reason_set_errno(why, REASON_PROBE_REFUSED, r, "registering the process with BPF");

    bpf->leases[index] = lease;
    bpf->lease_count++;
    bpf->last_change_ns = clock_ns(CLOCK_MONOTONIC);
    *lease = (Lease){bpf, index, &bpf->slots[index], TAKE_FD(ring), handler, data};
    return 0;
}

int lease_connect_ring(const Lease *lease) {
    return bpf_map_update_elem(bpf_map__fd(lease->bpf->skeleton->maps.rings), &lease->index,
                               &lease->ring, 0);
}

/* The ring's first page holds only the position of its reader, so root maps no event. */
int lease_skip_events(const Lease *lease, uint64_t position) {
    _Atomic uint64_t *reader =
        mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, lease->ring, 0);

    if (reader == MAP_FAILED)
        return -errno;
    *reader = position;
    return munmap(reader, PAGE_BYTES);
}

void lease_disable(Lease *lease, int pidfd) {
    int slots = bpf_map__fd(lease->bpf->skeleton->maps.process_slots);
    unsigned registered;

    lease->slot->enabled = false;
    lease->handler = NULL;
    lease->bpf->last_change_ns = clock_ns(CLOCK_MONOTONIC);
    if (bpf_map_lookup_elem(slots, &pidfd, &registered) == 0 && registered == lease->index)
        bpf_map_delete_elem(slots, &pidfd);
}

void lease_disconnect_ring(const Lease *lease) {
    bpf_map_delete_elem(bpf_map__fd(lease->bpf->skeleton->maps.rings), &lease->index);
}

void lease_return(Lease *lease) {
    assert(lease->bpf->leases[lease->index] == lease);

    lease->bpf->leases[lease->index] = NULL;
    lease->bpf->lease_count--;
    lease->slot = NULL;
    closep(&lease->ring);
}
