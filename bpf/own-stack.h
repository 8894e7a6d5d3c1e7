/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Keeps a uprobe program's variables on the stack of the thread that hit the probe.
 *
 * Since Linux 6.13, a uprobe program whose stack frame is larger than 48 bytes may be given one
 * stack per CPU. But a uprobe program can be preempted, and the next thread that hits a probe on
 * that CPU then overwrites the first one's variables. Linux leaves a program that has a tail call
 * on the thread's own stack, even if that call always fails.
 *
 * So every uprobe program begins with keep_own_stack(). Before Linux 7.0 a sleepable program may
 * not have a tail call, and must keep its frames within those 48 bytes instead.
 */
#pragma once

#include "bpf/linux.h"

/* This map stays empty. It is weak so that the linker merges the copies in the object files. */
struct {
    __uint(type, BPF_MAP_TYPE_PROG_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u32);
} no_programs __weak SEC(".maps");

static __always_inline void keep_own_stack(struct pt_regs *registers) {
    bpf_tail_call(registers, &no_programs, 0);
}
