/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The maps that all BPF programs share.
 *
 * Each watched process has a Slot, which the daemon also maps into its own memory. Information
 * leaves the BPF programs in two ways: events go into the process's own ring buffer and so to its
 * recorder, and notices set a bit in the slot and wake the daemon.
 */
#pragma once

#include "bpf/linux.h"
#include "include/event.h"

/* The type of a map that keeps a value of @value_type with each thread. */
#define TASK_STORAGE(value_type)                 \
    struct {                                     \
        __uint(type, BPF_MAP_TYPE_TASK_STORAGE); \
        __uint(map_flags, BPF_F_NO_PREALLOC);    \
        __type(key, int);                        \
        __type(value, value_type);               \
    }

/* The maps are weak so that the linker merges the copies in the object files. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, SLOT_COUNT);
    __type(key, __u32);
    __type(value, Slot);
} slots __weak SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
    __uint(max_entries, 2 * SLOT_COUNT);
    __type(key, __u32);
    __array(
        values, struct {
            __uint(type, BPF_MAP_TYPE_RINGBUF);
            __uint(max_entries, EVENT_RING_BYTES);
        });
} rings __weak SEC(".maps");

/*
 * Wakes the daemon with a slot's number. A slot writes here only when it has no notice pending, so
 * this ring cannot fill.
 */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, SLOT_COUNT * 64);
} doorbell __weak SEC(".maps");

/*
 * The slot number of each watched process, stored on its main thread. The daemon sets it by pidfd.
 */
TASK_STORAGE(__u32) process_slots __weak SEC(".maps");

static __always_inline Slot *slot_of_task(struct task_struct *task, __u32 *index) {
    const __u32 *stored = bpf_task_storage_get(&process_slots, task->group_leader, NULL, 0);

    if (!stored)
        return NULL;
    *index = *stored;
    return bpf_map_lookup_elem(&slots, index);
}

#define PID_NAMESPACE_LEVELS 33

/* The inode of the daemon's pid namespace, or 0 if that is the initial namespace. */
const volatile __u32 daemon_pid_namespace __weak;

/* Returns the number of @pid in the daemon's pid namespace, or 0 if it has none there. */
static __always_inline __u32 pid_number(const struct pid *pid) {
    __u32 deepest = BPF_CORE_READ(pid, level);

    for (__u32 level = 0; level < PID_NAMESPACE_LEVELS && level <= deepest; level++) {
        const struct upid *number =
            (const void *)&pid->numbers + (__u64)level * bpf_core_type_size(struct upid);

        if (!daemon_pid_namespace || BPF_CORE_READ(number, ns, ns.inum) == daemon_pid_namespace)
            return BPF_CORE_READ(number, nr);
    }
    return 0;
}

static __always_inline __u32 thread_id(const struct task_struct *task) {
    return daemon_pid_namespace ? pid_number(task->thread_pid) : task->pid;
}

static __always_inline void slot_notify(Slot *slot, __u32 index, __u32 notice) {
    if (__sync_fetch_and_or(&slot->notices, notice) == 0)
        bpf_ringbuf_output(&doorbell, &index, sizeof(index), 0);
}

static __always_inline void slot_disable(Slot *slot, __u32 index, __u32 notice) {
    slot->enabled = false;
    slot_notify(slot, index, notice);
}

/*
 * Returns whether @task still runs the program, and as the user, that the slot was taken for.
 * Otherwise it disables the slot: probes survive an exec and a setuid until the daemon removes
 * them, and nothing that the process does after either belongs in the capture.
 */
static __always_inline bool same_program(Slot *slot, __u32 index, const struct task_struct *task) {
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

    slot_disable(slot, index, notice);
    return false;
}

/* Tells the daemon, once, that the first frames of @api may have been missed. See Slot.begun. */
static __always_inline void slot_check_lateness(Slot *slot, __u32 index, __u32 api,
                                                __u32 probed_late) {
    if ((~slot->begun | probed_late) & api && !slot->late) {
        slot->late = true;
        slot_notify(slot, index, NOTICE_LATE);
    }
}

static __always_inline void slot_lose(Slot *slot, __u32 count) {
    __sync_fetch_and_add(&slot->lost, count);
}

/* Returns whether the process is a desktop program whose recording has not started. */
static __always_inline bool slot_only_counts(const Slot *slot) {
    return slot->desktop && !slot->last_present;
}

#define RING_STEP_BYTES (EVENT_RING_BYTES / 16)

static __always_inline bool ring_is_filling(void *ring) {
    return bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) > RING_STEP_BYTES;
}

/*
 * Decides whether a record wakes the recorder. That costs an interrupt, and the recorder empties
 * the ring once a second anyway. So it is woken only each time that the ring has filled by another
 * step.
 */
static __always_inline __u64 ring_wakeup(void *ring, __u64 size) {
    __u64 used = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA);

    return used % RING_STEP_BYTES + BPF_RINGBUF_HDR_SZ + size >= RING_STEP_BYTES
               ? BPF_RB_FORCE_WAKEUP
               : BPF_RB_NO_WAKEUP;
}

static __always_inline void slot_emit_with(Slot *slot, void *ring, Event *event, __u64 size,
                                           __u64 wakeup) {
    event->lost = slot->lost;
    if (bpf_ringbuf_output(ring, event, size, wakeup) < 0)
        slot_lose(slot, 1);
}

static __always_inline void slot_emit(Slot *slot, void *ring, Event *event, __u64 size) {
    slot_emit_with(slot, ring, event, size, ring_wakeup(ring, size));
}
