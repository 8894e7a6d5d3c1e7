/* SPDX-License-Identifier: MIT */
/* The values of Evidence.syscall that both the BPF programs and the unwinder ask for by name. */
#pragma once

#include <stdbool.h>

#include "include/evidence.h"

/* Each of these is a pair: the call's number on x86-64, and its number on i386. */
#define SYSCALL_READ 0, 3
#define SYSCALL_WRITE 1, 4
#define SYSCALL_POLL 7, 168
#define SYSCALL_IOCTL 16, 54
#define SYSCALL_SCHED_YIELD 24, 158
#define SYSCALL_FUTEX 202, 240
#define SYSCALL_CLOCK_GETTIME 228, 403
#define SYSCALL_PPOLL 271, 414

/*
 * Some calls mean different things for different arguments, which a record without a stack lacks.
 * The BPF programs give those cases these numbers, which no real call has.
 */
#define SYSCALL_ON_FILE 0x10000     /* a read or a write of a regular file */
#define SYSCALL_NTSYNC_WAIT 0x10001 /* Wine's wait for objects of /dev/ntsync */

static inline bool is_in_syscall(const Evidence *record, int on_64bit, int on_32bit) {
    return record->syscall == (record->is_32bit ? on_32bit : on_64bit);
}
