/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The few kernel types that the probes read. CO-RE finds each field by name when the program is
 * loaded, so the build needs no vmlinux.h and does not depend on the kernel that it runs under. */
#pragma once

#include <linux/bpf.h>
#include <linux/ptrace.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
    __u32 val;
} kuid_t;

struct cred {
    kuid_t uid;
    kuid_t euid;
};

typedef struct {
    int counter;
} atomic_t;

struct signal_struct {
    atomic_t live;
    unsigned int flags;
};

struct ns_common {
    unsigned int inum;
};

struct pid_namespace {
    struct ns_common ns;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[];
};

struct mm_struct {
    unsigned long start_stack;
};

struct thread_info {
    __u32 cpu;
};

struct thread_struct {
    unsigned long fsbase, gsbase;
};

struct sched_entity {
    __u64 sum_exec_runtime;
};

struct sched_info {
    __u64 run_delay;
};

struct task_struct {
    int pid, tgid;
    char comm[16];
    unsigned int __state;
    int on_cpu;
    unsigned int in_iowait : 1;
    unsigned long nvcsw, nivcsw, maj_flt;
    void *stack;
    struct mm_struct *mm;
    struct thread_info thread_info;
    struct thread_struct thread;
    struct sched_entity se;
    struct sched_info sched_info;
    unsigned int ptrace;
    struct pid *thread_pid;
    __u64 self_exec_id;
    const struct cred *cred;
    struct task_struct *group_leader;
    struct signal_struct *signal;
};

struct bpf_iter__task {
    struct task_struct *task;
};

#pragma clang attribute pop

/* Its time so far in the run queue, where the kernel keeps that. */
static __always_inline __u64 task_run_delay(const struct task_struct *task) {
    return bpf_core_field_exists(task->sched_info) ? task->sched_info.run_delay : 0;
}
