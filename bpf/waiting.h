/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What the programs for the waits of a stall and those for the waits of a profile share: telling
 * what a thread waits in and who wakes it, and the requests for their task iterators.
 */
#pragma once

#include "bpf/sockets.h"
#include "bpf/thread-sample.h"
#include "include/syscalls.h"

#define ENOSYS 38
#define NTSYNC_IOC_WAIT_ANY 0xc0284e82
#define NTSYNC_IOC_WAIT_ALL 0xc0284e83

/* The request for each running iterator, keyed by the id of the daemon's thread that runs it. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 2 * SLOT_COUNT);
    __type(key, __u32);
    __type(value, SnapshotRequest);
} snapshot_requests __weak SEC(".maps");

static __always_inline const SnapshotRequest *snapshot_request(void) {
    return bpf_map_lookup_elem(&snapshot_requests, &(__u32){thread_id(bpf_get_current_task_btf())});
}

/*
 * The saved registers are those of the thread's last entry into Linux. Until a system call returns,
 * the register for its result holds -ENOSYS.
 */
static __always_inline bool is_in_system_call(const ThreadSample *sample) {
    return sample->record.head.syscall >= 0 && (__s32)sample->record.registers.ax == -ENOSYS;
}

static __always_inline __u64 first_argument(const StackEvidence *record) {
    return record->head.is_32bit ? (__u32)record->registers.bx : record->registers.di;
}

/* Tells apart the system calls whose meaning depends on their arguments; see syscalls.h. */
static __always_inline void refine_syscall(ThreadSample *sample) {
    const UserRegisters *registers = &sample->record.registers;
    Evidence *head = &sample->record.head;
    __u32 request = head->is_32bit ? registers->cx : registers->si;

    if (is_in_syscall(head, SYSCALL_IOCTL) &&
        (request == NTSYNC_IOC_WAIT_ANY || request == NTSYNC_IOC_WAIT_ALL))
        head->syscall = SYSCALL_NTSYNC_WAIT;
    else if ((is_in_syscall(head, SYSCALL_READ) || is_in_syscall(head, SYSCALL_WRITE)) &&
             file_at(descriptors_of(sample->task), first_argument(&sample->record),
                     FILE_TYPE_REGULAR))
        head->syscall = SYSCALL_ON_FILE;
}

/*
 * Returns whether @task itself does the waking, and not an interrupt that has borrowed it. After an
 * interrupt, either the task is in no system call, or @frame, which lies on the stack in use, is
 * outside the task's own stack.
 */
static __always_inline bool is_real_waker(struct task_struct *task, const void *frame) {
    const UserRegisters *registers = (const void *)bpf_task_pt_regs(task);
    __u64 here, top, bottom = (__u64)BPF_CORE_READ(task, stack);
    __s64 call = -1;

    bpf_probe_read_kernel(&call, sizeof(call), &registers->syscall);
    bpf_probe_read_kernel(&here, sizeof(here), &frame);
    bpf_probe_read_kernel(&top, sizeof(top), &registers);
    return call >= 0 && here >= bottom && here < top;
}
