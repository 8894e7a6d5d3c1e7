/* SPDX-License-Identifier: MIT */
/* The totals of a program's calls, kernels, transfers and contexts, and the longest of each. */
#pragma once

#include "agent/capture/capture.h"

#define WORST_COUNT 10

/* Some commands together. Where upper bounds overlap, the total has that time once. What
 * is not known is NAN. */
typedef struct DeviceTime {
    Timing timing; /* the worst of those that have a time */
    double count, timed, bytes, timed_bytes, total_ns, max_ns;

    int64_t last_end_ns;
} DeviceTime;

/* What there is before the first command of the detail. */
DeviceTime device_time_of_folded(const Folded *folded);

/* In the order of their calls. */
void device_time_add(DeviceTime *time, const DeviceCommand *command);

typedef struct FunctionSummary {
    const ApiFunction *function;
    double errors, total_ns, max_ns;
} FunctionSummary;

typedef struct KernelSummary {
    const ComputeKernel *kernel;
    DeviceTime time;
    double samples;               /* of the clock, on a CPU device */
    double counts[COUNTER_COUNT]; /* likewise, of the counters that were recorded */
} KernelSummary;

typedef struct ContextSummary {
    const ComputeContext *context;
    const char *device; /* or empty */
    size_t queues;
    DeviceTime kernels, transfers;
} ContextSummary;

/* Each array has the most time first. */
typedef struct ComputeSummary {
    FunctionSummary *functions; /* these three are as long as the capture's */
    KernelSummary *kernels;
    ContextSummary *contexts;
    DeviceTime transfers[DIRECTIONS], all_kernels;
    const TracedCall *longest_calls[WORST_COUNT + 1]; /* these end in NULL */
    const DeviceCommand *longest_launches[WORST_COUNT + 1], *longest_transfers[WORST_COUNT + 1];
} ComputeSummary;

int compute_summarise(ComputeSummary *summary, const Capture *capture);
void compute_summary_clear(ComputeSummary *summary);

static inline double span_ns(Span span) {
    return span.end_ns ? (double)(span.end_ns - span.start_ns) : __builtin_nan("");
}

/* In bytes a second. */
static inline double rate_of(double bytes, double ns) {
    return ns > 0 && bytes > 0 ? bytes / ns * 1e9 : __builtin_nan("");
}

/* Gives the kernels their samples, while they are in the capture's order. kernel-samples.c */
int kernel_samples_assign(KernelSummary *kernels, const Capture *capture);
