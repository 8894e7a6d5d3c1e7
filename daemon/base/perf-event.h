/* SPDX-License-Identifier: MIT */
/* A wrapper for perf_event_open(2), which libc lacks. */
#pragma once

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns a descriptor, or a negative errno. */
static inline int perf_event_open(struct perf_event_attr attributes, pid_t pid, int cpu) {
    attributes.size = sizeof(attributes);

    long fd = syscall(SYS_perf_event_open, &attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : (int)fd;
}
