/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Samples the stacks of running threads. A perf clock on each CPU runs this program while any
 * process has an open stall or is being profiled.
 */
#include <linux/bpf_perf_event.h>

#include "bpf/thread-sample.h"

/* This many of the tasks that share a CPU are searched for a thread of the stalled process. */
#define QUEUED_TASKS_MAX 16

static __always_inline bool waits_for_this_cpu(struct task_struct *task) {
    return !BPF_CORE_READ(task, __state) && !BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) &&
           BPF_CORE_READ(task, thread_info.cpu) == bpf_get_smp_processor_id();
}

/*
 * Returns a thread of @presenter's process that waits for the CPU on which @running runs, or NULL.
 * The threads of one process often take turns, which matters only if the presenting one has to
 * wait. The others are found in the run queue's list, which leaves out real-time threads.
 */
static __always_inline struct task_struct *find_waiting(struct task_struct *presenter,
                                                        struct task_struct *running) {
    int process = BPF_CORE_READ(presenter, tgid);

    if (waits_for_this_cpu(presenter))
        return presenter;
    if (running->tgid == process || !bpf_core_field_exists(running->se.cfs_rq))
        return NULL;

    const struct list_head *head = &BPF_CORE_READ(running, se.cfs_rq, rq)->cfs_tasks, *node = head;
    for (int i = 0; i < QUEUED_TASKS_MAX && (node = BPF_CORE_READ(node, next)) != head; i++) {
        struct task_struct *task =
            (void *)node - bpf_core_field_offset(struct task_struct, se.group_node);

        if (BPF_CORE_READ(task, tgid) == process && waits_for_this_cpu(task))
            return task;
    }
    return NULL;
}

/*
 * If a thread of the process with an open stall is waiting for this CPU, reports @running as the
 * task that has it instead. The name of another user's task is left out.
 */
static __always_inline void check_rival(struct task_struct *running) {
    __u32 index = open_stall;
    Slot *slot = bpf_map_lookup_elem(&slots, &index);

    if (!slot || !slot->enabled || slot->stalls.state != STALL_OPEN || !running->pid)
        return;

    struct task_struct *waiting = (struct task_struct *)slot->stalls.presenter.task;
    if ((__u32)BPF_CORE_READ(waiting, pid) != slot->stalls.presenter.pid ||
        !(waiting = find_waiting(waiting, running)))
        return;

    __u32 tid = pid_number(BPF_CORE_READ(waiting, thread_pid));
    Evidence *rival = stall_record(&slot->stalls, index, EVIDENCE_RIVAL, tid, bpf_ktime_get_ns());

    if (!rival)
        return;
    rival->value = BPF_CORE_READ(waiting, tgid) == running->tgid;
    if (running->cred->uid.val == slot->uid && running->cred->euid.val == slot->uid) {
        struct task_struct *named = rival->value ? running : BPF_CORE_READ(running, group_leader);

        BPF_CORE_READ_INTO(&rival->name, named, comm);
    }
    stall_charge(&slot->stalls, RECORD_COST_NS);
    bpf_ringbuf_submit(rival, BPF_RB_NO_WAKEUP);
}

/* The clocks serve all slots. Any other counter serves only the slot that its cookie names. */
SEC("perf_event")
int on_sample(struct bpf_perf_event_data *event) {
    struct task_struct *task = bpf_get_current_task_btf();
    SampleCookie cookie = {bpf_get_attach_cookie(event)};
    __u32 index = 0;
    Slot *slot = slot_of_task(task, &index);
    ThreadSample sample;

    if (cookie.counter == COUNTER_CLOCK)
        check_rival(task);
    else if (cookie.slot != index)
        return 0;

    /* A task without memory is exiting, and has no stack to copy. */
    if (!slot || !task->mm ||
        !(slot->stalls.profile ||
          (slot->stalls.state == STALL_OPEN && !slot->stalls.sampled_until)) ||
        !thread_sample_init(&sample, task, slot, index))
        return 0;

    sample.record.head.kind = EVIDENCE_SAMPLE;
    sample.record.head.counter = cookie.counter;
    sample.record.head.value = event->sample_period;
    if (slot->stalls.profile)
        sample.record.head.window = 0; /* not charged to the stall's allowance */
    thread_sample_send_stack(&sample, false);
    return 0;
}
