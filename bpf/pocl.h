/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Reads the internal objects of the PoCL runtime, which also describes kernels and queues that were
 * made before gfxmon attached. The offsets are those of PoCL 3. A value is used only where two
 * objects confirm each other, so another runtime or version yields nothing.
 */
#pragma once

#include "bpf/linux.h"
#include "include/calls.h"

#define POCL_SERIAL 8
#define POCL_CONTEXT 64
#define POCL_KERNEL_PROGRAM 72
#define POCL_KERNEL_METADATA 80
#define POCL_KERNEL_NAME 96
#define POCL_METADATA_NAME 16
#define POCL_QUEUE_PROPERTIES 80
#define POCL_QUEUE_LAST_EVENT 112
#define POCL_EVENT_QUEUE 72
#define POCL_EVENT_TYPE 80
#define POCL_EVENT_COMMAND 88
#define POCL_COMMAND_KERNEL 16

static __always_inline __u64 word_at(__u64 address) {
    __u64 word;

    bpf_probe_read_user(&word, sizeof(word), (const void *)address);
    return word;
}

static __always_inline __u64 pocl_last_serial(__u64 queue) {
    __u64 event = word_at(queue + POCL_QUEUE_LAST_EVENT);

    return event && word_at(event + POCL_EVENT_QUEUE) == queue ? word_at(event + POCL_SERIAL) : 0;
}

/* Fills in @out, and returns the address of the kernel's name, or 0. */
static __always_inline __u64 pocl_read_kernel(__u64 kernel, PoclKernel *out) {
    __u64 name = word_at(kernel + POCL_KERNEL_NAME);
    __u64 program = word_at(kernel + POCL_KERNEL_PROGRAM);

    *out = (PoclKernel){};
    if (!name || word_at(word_at(kernel + POCL_KERNEL_METADATA) + POCL_METADATA_NAME) != name ||
        word_at(program) != word_at(kernel))
        return 0;
    *out = (PoclKernel){program, word_at(program + POCL_SERIAL)};
    return name;
}

static __always_inline void pocl_read_event(__u64 event, PoclEvent *out) {
    __u64 queue = word_at(event + POCL_EVENT_QUEUE), context = word_at(event + POCL_CONTEXT);

    *out = context && word_at(queue + POCL_CONTEXT) == context
               ? (PoclEvent){word_at(event + POCL_SERIAL),
                             (__u32)word_at(event + POCL_EVENT_TYPE),
                             queue,
                             word_at(queue + POCL_QUEUE_PROPERTIES),
                             context,
                             word_at(word_at(event + POCL_EVENT_COMMAND) + POCL_COMMAND_KERNEL)}
               : (PoclEvent){};
}
