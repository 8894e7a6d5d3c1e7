/* SPDX-License-Identifier: MIT */
/* What gfxmon-gpu is given. It takes no commands, and ends when the recorder closes its socket. */
#pragma once

#include "daemon/common/sandbox.h"

#define GPU_PROGRAM "gfxmon-gpu"

#define DRM_DEVICES "/dev/dri"
#define NVIDIA_CONTROL "/dev/nvidiactl"

enum {
    GPU_FD_ROWS = HELPER_FD_FIRST, /* to the recorder */
    GPU_FD_STAT,                   /* /proc/PID/stat, which says which process is meant */
};

/* The one packet that waits for it at GPU_FD_ROWS. */
typedef struct GpuStart {
    bool profile; /* someone has asked for this capture, so costly readings are allowed */
} GpuStart;
