/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the simulated GPU's module and its users say to each other. An ioctl() submits a job, and
 * read() gives every job that an engine has started, with the engine's own times. */
#pragma once

#include <linux/ioctl.h>
#include <linux/types.h>

#define SIMULATED_GPU_NAME "simulated-gpu"

enum simulated_ring {
    RING_GRAPHICS,
    RING_COMPUTE,
    RING_SPARE_COMPUTE,
    RING_COPY,
    RING_VIDEO,
    /* As on GFX9, these two schedulers share an engine. Their jobs are logged as RING_GRAPHICS. */
    RING_GRAPHICS_LOW,
    RING_GRAPHICS_HIGH,
    RING_COUNT,
};

enum {
    JOB_IS_DRIVERS = 1 << 0, /* as an update of page tables is */
    JOB_ENDS_FRAME = 1 << 1, /* The call returns when the previous frame's last job has ended. */
    JOB_NEVER_ENDS = 1 << 2, /* Only one job may have this flag. */
};

struct simulated_job {
    __u32 ring, flags, frame, duration_us;

    /* The module sets these. */
    __u64 pid, start_ns, end_ns;
};

#define SIMULATED_GPU_SUBMIT _IOW('G', 1, struct simulated_job)
