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

#define STAMP_ATTEMPTS 3

/* Adding this keeps the sum from passing through zero, where the division would make it jump. */
#define CLOCK_ORIGINS_APART_MAX_NS (1ULL << 62)

/* A thread leads to its run queue only if Linux was built with CONFIG_FAIR_GROUP_SCHED. */
static __always_inline void stamp_event(Event *event, const struct task_struct *task) {
    const volatile struct task_struct *thread = task;

    if (!bpf_core_field_exists(task->se.cfs_rq) || !bpf_core_field_exists(task->sched_info)) {
        event->time = bpf_ktime_get_ns();
        event->cpu_us = task->se.sum_exec_runtime / 1000;
        event->runnable_us = task_run_delay(task) / 1000;
        return;
    }

    /* An interrupt or a preemption between the readings moves the clock, and spoils them. */
    event->has_exact_times = true;
    for (int i = 0; i < STAMP_ATTEMPTS; i++) {
        const volatile struct rq *queue = thread->se.cfs_rq->rq;
        __u64 clock = queue->clock;

        event->time = bpf_ktime_get_ns();
        event->cpu_us = (thread->se.sum_exec_runtime + (queue->clock_task - thread->se.exec_start) +
                         (event->time - clock) + CLOCK_ORIGINS_APART_MAX_NS) /
                        1000;
        event->runnable_us = thread->sched_info.run_delay / 1000;
        if (queue->clock == clock && queue == thread->se.cfs_rq->rq)
            return;
    }
}
