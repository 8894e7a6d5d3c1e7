/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Builds an Evidence record about one thread, and sends it to the process's unwinder with or
 * without a copy of the thread's stack. During a stall, each record is charged to the process's
 * allowance.
 */
#pragma once

#include "bpf/breakpoints.h"
#include "bpf/call-list.h"
#include "bpf/stalls.h"

#define USER32_CS 0x23
#define RETURNS_RESTORED 3

/* The CPU time that a record costs, in the BPF program, the unwinder and the capture together. */
#define RECORD_COST_NS 1500
#define STACK_COST_NS 15000

typedef struct ThreadSample {
    struct task_struct *task;
    Stalls *stalls;
    void *ring;
    __u32 index;
    StackEvidence record;
} ThreadSample;

/*
 * Fills in @sample, even if the slot has been disabled. Returns false if the slot takes no
 * evidence, or if @task has changed its program or its user since the slot was taken.
 */
static __always_inline bool thread_sample_fill(ThreadSample *sample, struct task_struct *task,
                                               Slot *slot, __u32 index) {
    StackEvidence *record = &sample->record;
    Stalls *stalls = &slot->stalls;

    sample->task = task;
    sample->stalls = stalls;
    sample->index = index;
    sample->ring = evidence_ring(index);
    if (!sample->ring || !stalls->serial || task->cred->uid.val != slot->uid ||
        task->cred->euid.val != slot->euid ||
        (slot->exec_id && slot->exec_id != task->self_exec_id + 1))
        return false;

    bpf_probe_read_kernel(&record->registers, sizeof(record->registers),
                          (const void *)bpf_task_pt_regs(task));
    record->base = record->registers.sp & ~(STACK_CHUNK - 1ULL);
    record->head = (Evidence){
        .time = bpf_ktime_get_ns(),
        .window = stalls->state == STALL_OPEN ? stalls->opened_at : 0,
        .tid = thread_id(task),
        .switches = task->nvcsw + task->nivcsw,
        .major_faults = task->maj_flt,
        .syscall = (__s32)record->registers.syscall,
        .is_32bit = (__u16)record->registers.cs == USER32_CS,
        .io_wait = BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait),
        .dropped = stalls->dropped,
    };
    BPF_CORE_READ_INTO(&record->head.name, task, comm);
    return true;
}

/* Like thread_sample_fill(), but returns false for a disabled slot too. */
static __always_inline bool thread_sample_init(ThreadSample *sample, struct task_struct *task,
                                               Slot *slot, __u32 index) {
    return slot->enabled && thread_sample_fill(sample, task, slot, index);
}

static __always_inline bool ring_is_above(const ThreadSample *sample, __u64 eighths) {
    return bpf_ringbuf_query(sample->ring, BPF_RB_AVAIL_DATA) >
           bpf_ringbuf_query(sample->ring, BPF_RB_RING_SIZE) / 8 * eighths;
}

/*
 * The unwinder empties the ring once a second anyway, so it is woken only when the ring fills up.
 */
static __always_inline __u64 wakeup_for(const ThreadSample *sample) {
    return ring_is_above(sample, 1) ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
}

static __always_inline void thread_sample_send(ThreadSample *sample) {
    if (sample->record.head.window)
        stall_charge(sample->stalls, RECORD_COST_NS);
    if (bpf_ringbuf_output(sample->ring, &sample->record.head, sizeof(Evidence),
                           wakeup_for(sample)) < 0)
        __sync_fetch_and_add(&sample->stalls->dropped, 1);
}

/*
 * Repairs the @copy of a stack. A return probe replaces a return address with that of a trampoline,
 * at which unwinding would stop.
 */
static __always_inline void restore_returns(const struct task_struct *task, struct bpf_dynptr *copy,
                                            __u64 base, __u32 bytes) {
    const struct return_instance *pending = BPF_CORE_READ(task, utask, return_instances);

    for (int i = 0; i < RETURNS_RESTORED && pending; i++) {
        __u64 at = BPF_CORE_READ(pending, stack) - base;
        __u64 address = BPF_CORE_READ(pending, orig_ret_vaddr);

        if (at < bytes)
            bpf_dynptr_write(copy, STACK_HEAD_BYTES + at, &address, sizeof(address), 0);
        pending = BPF_CORE_READ(pending, next);
    }
}

/*
 * Sends the record with a copy of the stack, and returns whether it was sent. A copy that is taken
 * @from_outside (see read_thread()) is thrown away if the thread has run meanwhile.
 */
static __always_inline bool thread_sample_send_stack(ThreadSample *sample, bool from_outside) {
    struct task_struct *task = sample->task;
    StackSpan span = stack_span(task, from_outside, &sample->record);
    ListReader list;
    __u32 calls =
        span.wine_frame ? 0 : call_list_find(&list, &sample->stalls->call_list, task, from_outside);
    struct bpf_dynptr space;

    if (!from_outside)
        check_breakpoints(sample->index, container_of(sample->stalls, Slot, stalls)->last_present);

    /*
     * When the ring is nearly full, the stall ends early. Its beginning alone is useful, but a
     * stall with a hole in it is not.
     */
    if (sample->record.head.window && ring_is_above(sample, 7)) {
        stall_end(sample->stalls, sample->index, sample->record.head.time);
        return false;
    }
    if (sample->record.head.window)
        stall_charge(sample->stalls, STACK_COST_NS + calls * LISTED_CALL_COST_NS);
    bpf_ringbuf_reserve_dynptr(sample->ring, STACK_HEAD_BYTES + span.bytes + call_list_bytes(calls),
                               0, &space);

    StackEvidence *record = bpf_dynptr_data(&space, 0, STACK_HEAD_BYTES);
    if (!record) {
        bpf_ringbuf_discard_dynptr(&space, BPF_RB_NO_WAKEUP);
        __sync_fetch_and_add(&sample->stalls->dropped, 1);
        return false;
    }
    *record = sample->record;

    WineFrame *wine = (WineFrame *)(record + 1);
    wine->address = span.wine_frame;
    wine->split = span.split;
    wine->base = span.windows_base;
    wine->registers = (WineRegisters){};
    if (span.wine_frame)
        read_thread(task, from_outside, &wine->registers, sizeof(wine->registers), span.wine_frame);
    if (calls)
        call_list_copy(&list, &space, STACK_HEAD_BYTES + span.bytes);

        /*
         * The stack is copied in chunks, because a large buffer on it may never have been paged in.
         * The split is read back from the record so that the verifier follows one state, not one
         * per value.
         */
#pragma clang loop unroll(disable)
    for (__u32 at = 0; at < STACK_BYTES_MAX; at += STACK_CHUNK) {
        void *chunk = bpf_dynptr_data(&space, STACK_HEAD_BYTES + at, STACK_CHUNK);

        if (!chunk || (at >= wine->split && !wine->address))
            break;
        read_thread(task, from_outside, chunk, STACK_CHUNK,
                    at < wine->split ? record->base + at : wine->base + at - wine->split);
    }
    restore_returns(task, &space, record->base, wine->split);

    if (from_outside && (BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) ||
                         (__u32)(task->nvcsw + task->nivcsw) != sample->record.head.switches)) {
        bpf_ringbuf_discard_dynptr(&space, BPF_RB_NO_WAKEUP);
        return false;
    }

    /* The names in a list must be read before the program ends, as it may after a stall. */
    bpf_ringbuf_submit_dynptr(&space, calls && sample->record.head.window ? BPF_RB_FORCE_WAKEUP
                                                                          : wakeup_for(sample));
    return true;
}
