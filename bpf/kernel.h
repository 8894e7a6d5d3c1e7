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

struct task_struct {
    int pid;
    unsigned int ptrace;
    struct pid *thread_pid;
    __u64 self_exec_id;
    const struct cred *cred;
    struct task_struct *group_leader;
    struct signal_struct *signal;
};

#pragma clang attribute pop
