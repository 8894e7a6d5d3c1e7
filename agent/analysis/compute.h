/* SPDX-License-Identifier: MIT */
/* Summarises a compute program: the totals of its calls, kernels, transfers and contexts, and the
 * longest calls, launches and transfers. */
#pragma once

#include "agent/capture/capture.h"

#define WORST_COUNT 10

/* A DeviceTime adds up several commands. Where upper bounds overlap, the total counts that time
 * once. A time that is not known is NAN. */
typedef struct DeviceTime {
    Timing timing; /* the least exact timing among the timed commands */
    double count, timed, bytes, timed_bytes, total_ns, max_ns;

    int64_t last_end_ns;
} DeviceTime;

/* Returns the totals of the folded commands, to which the remaining ones can be added. */
DeviceTime device_time_of_folded(const Folded *folded);

/* Commands must be added in the order of their calls. */
void device_time_add(DeviceTime *time, const DeviceCommand *command);

typedef struct FunctionSummary {
    const ApiFunction *function;
    double errors, total_ns, max_ns;
} FunctionSummary;

typedef struct KernelSummary {
    const ComputeKernel *kernel;
    DeviceTime time;
    double samples;               /* CPU samples in the kernel, on a CPU device */
    double counts[COUNTER_COUNT]; /* the same for each counter that was recorded */
} KernelSummary;

typedef struct ContextSummary {
    const ComputeContext *context;
    const char *device; /* its name, or empty */
    size_t queues;
    DeviceTime kernels, transfers;
} ContextSummary;

/* Each array is sorted by time, the largest first. */
typedef struct ComputeSummary {
    FunctionSummary *functions; /* these three arrays are as long as the capture's */
    KernelSummary *kernels;
    ContextSummary *contexts;
    DeviceTime transfers[DIRECTIONS], all_kernels;
    const TracedCall *longest_calls[WORST_COUNT + 1]; /* these lists end in NULL */
    const DeviceCommand *longest_launches[WORST_COUNT + 1], *longest_transfers[WORST_COUNT + 1];
} ComputeSummary;

int compute_summarise(ComputeSummary *summary, const Capture *capture);
void compute_summary_clear(ComputeSummary *summary);

static inline double span_ns(Span span) {
    return span.end_ns ? (double)(span.end_ns - span.start_ns) : __builtin_nan("");
}

/* Returns bytes per second, or NAN. */
static inline double rate_of(double bytes, double ns) {
    return ns > 0 && bytes > 0 ? bytes / ns * 1e9 : __builtin_nan("");
}

/* Counts the samples of each kernel. @kernels must still be in the capture's order. */
int kernel_samples_assign(KernelSummary *kernels, const Capture *capture);
