/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Stamps an event with the time, and with how long its thread has run and waited for a CPU so far.
 *
 * Linux adds to a running thread's total only now and then, so that total is up to a scheduler's
 * tick behind. The rest is the time from that update to the last one of the run queue's clock, and
 * from there to this moment. The run queue's clock has another origin than ours, so the result is
 * off by a constant, which cancels out between two events.
 */
#pragma once

#include "bpf/linux.h"
#include "include/event.h"

/* Adding this keeps the sum from passing through zero, where the division would make it jump. */
#define CLOCK_ORIGINS_APART_MAX_NS (1ULL << 62)

/* Returns false if an interrupt or a preemption moved the clock between the readings. */
static __always_inline bool stamp_exactly(Event *event, const volatile struct task_struct *thread) {
    const volatile struct rq *queue = thread->se.cfs_rq->rq;
    __u64 clock = queue->clock;

    event->time = bpf_ktime_get_ns();
    event->cpu_us = (thread->se.sum_exec_runtime + (queue->clock_task - thread->se.exec_start) +
                     (event->time - clock) + CLOCK_ORIGINS_APART_MAX_NS) /
                    1000;
    event->runnable_us = thread->sched_info.run_delay / 1000;
    return queue->clock == clock && queue == thread->se.cfs_rq->rq;
}

/* A thread leads to its run queue only if Linux was built with CONFIG_FAIR_GROUP_SCHED. */
static __always_inline void stamp_event(Event *event, const struct task_struct *task) {
    if (!bpf_core_field_exists(task->se.cfs_rq) || !bpf_core_field_exists(task->sched_info)) {
        event->time = bpf_ktime_get_ns();
        event->cpu_us = task->se.sum_exec_runtime / 1000;
        event->runnable_us = task_run_delay(task) / 1000;
        return;
    }

    /* The three attempts are written out, because Linux 6.1 refuses the loop that Clang makes. */
    event->has_exact_times = true;
    if (stamp_exactly(event, task))
        return;
    if (!stamp_exactly(event, task))
        stamp_exactly(event, task);
}
