/* SPDX-License-Identifier: MIT */
/*
 * gfxmon-gpu measures one process's use of its GPUs, and runs as the user who owns the capture. It
 * is a separate process from the recorder so that a driver or a vendor's library that hangs cannot
 * cost a frame.
 */
#include <sys/socket.h>
#include <sys/syscall.h>

#include "daemon/common/clock.h"
#include "daemon/common/sandbox.h"
#include "daemon/common/text.h"
#include "daemon/helpers/gpu/meter.h"
#include "daemon/protocol/gpu.h"
#include "daemon/protocol/packet.h"

#define MEMORY_MIB 256

#define READING_SYSCALLS                                                                 \
    SANDBOX_OPEN_TO_READ, SANDBOX_SEE_PROCESSES, SYS_getdents64, SYS_poll, SYS_readlink, \
        SYS_readlinkat

static const int drm_syscalls[] = {READING_SYSCALLS};

/* NVML needs more system calls: it opens the driver's devices for writing, and uses ioctl(). */
static const int nvml_syscalls[] = {
    READING_SYSCALLS, SYS_access,    SYS_getegid, SYS_geteuid, SYS_getgid,  SYS_getuid, SYS_ioctl,
    SYS_lstat,        SYS_nanosleep, SYS_openat,  SYS_stat,    SYS_sysinfo, SYS_uname,
};

int main(int argc, char **argv) {
    Outbox outbox = {GPU_FD_ROWS};
    GpuStart start;
    Meter meter;

    text_init();
    if (access(NVIDIA_CONTROL, F_OK) == 0)
        sandbox_enter(argc, argv, MEMORY_MIB, nvml_syscalls, COUNT_OF(nvml_syscalls));
    else
        sandbox_enter(argc, argv, MEMORY_MIB, drm_syscalls, COUNT_OF(drm_syscalls));
    if (recv(GPU_FD_ROWS, &start, sizeof(start), 0) != sizeof(start) ||
        meter_init(&meter, "", GPU_FD_STAT, start.profile) < 0 ||
        packet_exit_on_hangup(GPU_FD_ROWS) < 0)
        _exit(EXIT_FAILURE);

    for (;;) {
        meter_measure(&meter, clock_ns(CLOCK_MONOTONIC), &outbox);

        /*
         * NVML knows a process only by its id. If the process is still there, the id was its own
         * during the readings.
         */
        if (!stat_read_pid(GPU_FD_STAT))
            _exit(EXIT_SUCCESS);
        outbox_flush(&outbox);
        sleep(1);
    }
}
