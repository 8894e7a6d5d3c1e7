/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "bpf/breakpoints.h"

/*
 * A page that cannot be read has not run since it was discarded, so no frame has been missed yet.
 */
__noinline int check_breakpoints(__u32 index, __u64 since) {
    Slot *slot = bpf_map_lookup_elem(&slots, &(__u32){index});
    __u64 code;

    for (int i = 0; slot && i < BREAKPOINT_PAGES && slot->breakpoints[i].address; i++)
        if (READ_USER(code, slot->breakpoints[i].address) &&
            code == slot->breakpoints[i].original) {
            __sync_bool_compare_and_swap(&slot->unprobed_since, 0, since ?: bpf_ktime_get_ns());
            slot_notify(slot, index, NOTICE_BREAKPOINT_MISSING);
            break;
        }
    return 0;
}

/*
 * A last check when a thread exits. Before Linux 6.16 the thread has released its memory by this
 * point, so nothing is found there.
 */
SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit_check, struct task_struct *task) {
    __u32 index = 0;
    Slot *slot = slot_of_task(task, &index);

    if (slot && slot->enabled && task->mm)
        check_breakpoints(index, slot->last_present);
    return 0;
}
