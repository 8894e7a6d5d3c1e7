/* SPDX-License-Identifier: MIT */
/*
 * What the daemon gives gfxmon-gpu at its start. The helper takes no commands after that, and exits
 * when the recorder closes its socket.
 */
#pragma once

#include "daemon/common/sandbox.h"

#define GPU_PROGRAM "gfxmon-gpu"

#define DRM_DEVICES "/dev/dri"
#define NVIDIA_CONTROL "/dev/nvidiactl"

enum {
    GPU_FD_ROWS = HELPER_FD_FIRST, /* a socket to the recorder */
    GPU_FD_STAT,                   /* /proc/PID/stat of the process to measure */
};

/* The one packet that gfxmon-gpu finds waiting at GPU_FD_ROWS. */
typedef struct GpuStart {
    bool profile; /* a user asked for this capture, so costly readings are allowed */
} GpuStart;
