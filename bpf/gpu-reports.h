/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Passes the Vulkan layer's reports on to the recorder. */
#pragma once

#include "bpf/call.h"
#include "include/vulkan-layer.h"

/* A process whose clock is further than this from Linux's own is in a time namespace. */
#define SAME_CLOCK_MAX_NS 1000000000

static __always_inline void take_gpu_report(Call *call) {
    Event *event = &call->event;
    GpuReport report;

    if (!READ_USER(report, call->argument[0]))
        return;

    /* The process's own time is better, since the thread may be preempted on its way here. */
    __u64 offset = event->time - report.now;
    event->presented_at = report.presented_at + (offset < SAME_CLOCK_MAX_NS ? 0 : offset);
    event->handle = report.swapchain;
    event->busy_ns = report.busy_ns;
    event->mode = (__s32)report.number;
    event->kind = report.obstacle;
    slot_emit(call->slot, call->ring, event, sizeof(*event));
}
