/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The few types of the Linux kernel that the BPF programs read, and helpers for reading a thread.
 * CO-RE finds each field by name when a program is loaded, so the build needs no vmlinux.h and does
 * not depend on the running version of Linux.
 */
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
    int nr_threads;
    unsigned int flags;
    int group_exit_code;
};

struct sigaction {
    void *sa_handler;
};

struct k_sigaction {
    struct sigaction sa;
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

struct list_head {
    struct list_head *next;
};

struct rq {
    __u64 clock, clock_task;
    struct list_head cfs_tasks;
};

struct cfs_rq {
    struct rq *rq;
};

struct sched_entity {
    __u64 exec_start, sum_exec_runtime;
    struct cfs_rq *cfs_rq;
    struct list_head group_node;
};

struct sched_info {
    __u64 run_delay;
};

struct return_instance {
    unsigned long stack, orig_ret_vaddr;
    struct return_instance *next;
};

struct uprobe_task {
    struct return_instance *return_instances;
};

struct css_set {
    struct cgroup *dfl_cgrp;
};

struct task_struct {
    int pid, tgid;
    char comm[16];
    unsigned int __state;
    int on_cpu;
    unsigned int rt_priority;
    unsigned int in_iowait : 1;
    unsigned long nvcsw, nivcsw, maj_flt, jobctl;
    void *stack;
    struct bpf_local_storage *bpf_storage;
    struct mm_struct *mm;
    struct thread_info thread_info;
    struct thread_struct thread;
    struct sched_entity se;
    struct sched_info sched_info;
    unsigned int ptrace;
    struct pid *thread_pid;
    __u64 self_exec_id;
    const struct cred *cred;
    struct task_struct *group_leader, *real_parent;
    struct signal_struct *signal;
    struct uprobe_task *utask;
    struct css_set *cgroups;
};

struct bpf_iter__task {
    struct task_struct *task;
};

#pragma clang attribute pop

#define READ_USER(destination, address) \
    (bpf_probe_read_user(&(destination), sizeof(destination), (const void *)(address)) == 0)

/* Copies @count registers to @out. @numbers holds their x86 numbers, in four bits each. */
static __always_inline void read_registers(const struct pt_regs *registers, __u32 numbers,
                                           __u64 *out, int count) {
    /* The verifier allows no variable offset into pt_regs itself, so the registers are copied. */
    const __u64 values[16] = {registers->rax, registers->rcx, registers->rdx, registers->rbx,
                              registers->rsp, registers->rbp, registers->rsi, registers->rdi,
                              registers->r8,  registers->r9,  registers->r10, registers->r11,
                              registers->r12, registers->r13, registers->r14, registers->r15};

    for (int i = 0; i < count; i++)
        out[i] = values[(numbers >> (4 * i)) & 15];
}

/* Returns the time that @task has spent in the run queue, or 0 if Linux does not keep it. */
static __always_inline __u64 task_run_delay(const struct task_struct *task) {
    return bpf_core_field_exists(task->sched_info) ? task->sched_info.run_delay : 0;
}
