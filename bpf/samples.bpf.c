/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Samples the stacks of running threads. A perf clock on each CPU runs this program while any
 * process has an open stall or is being profiled.
 */
#include <linux/bpf_perf_event.h>

#include "bpf/thread-sample.h"

/*
 * If the presenting thread of an open stall is waiting for this CPU, reports @running as the task
 * that has it instead. The name of another user's task is left out.
 */
static __always_inline void check_rival(struct task_struct *running) {
    __u32 index = open_stall;
    Slot *slot = bpf_map_lookup_elem(&slots, &index);
    void *ring = evidence_ring(index);

    if (!slot || !ring || !slot->enabled || slot->stalls.state != STALL_OPEN || !running->pid)
        return;

    struct task_struct *waiting = (struct task_struct *)slot->stalls.presenter.task;
    if ((__u32)BPF_CORE_READ(waiting, pid) != slot->stalls.presenter.pid ||
        BPF_CORE_READ(waiting, __state) || BPF_CORE_READ_BITFIELD_PROBED(waiting, on_cpu) ||
        BPF_CORE_READ(waiting, thread_info.cpu) != bpf_get_smp_processor_id())
        return;

    Evidence rival = {bpf_ktime_get_ns(), slot->stalls.opened_at, .tid = slot->stalls.presenter.id,
                      .kind = EVIDENCE_RIVAL, .dropped = slot->stalls.dropped};
    if (running->cred->uid.val == slot->uid && running->cred->euid.val == slot->uid) {
        struct task_struct *named = BPF_CORE_READ(waiting, tgid) == running->tgid
                                        ? running
                                        : BPF_CORE_READ(running, group_leader);

        BPF_CORE_READ_INTO(&rival.name, named, comm);
    }
    bpf_ringbuf_output(ring, &rival, sizeof(rival), BPF_RB_NO_WAKEUP);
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
