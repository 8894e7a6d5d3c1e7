/* SPDX-License-Identifier: MIT */
/* Assigns CPU samples to compute kernels. On a CPU device a kernel is a function on the stack.
 * Kernels with the same name are told apart by which one was running at the time. */
#include <math.h>
#include <string.h>

#include "agent/analysis/compute.h"

#define POCL_PREFIX "_pocl_kernel_"

/* Launches on other queues may have begun after the wanted one, so the search looks back this
 * far. */
#define LAUNCHES_SEARCHED 16

typedef struct KernelSymbol {
    const ComputeKernel *kernel; /* the first kernel with this function's name, or NULL */
    bool is_shared;
} KernelSymbol;

typedef struct Launch {
    Span span;
    const ComputeKernel *kernel;
} Launch;

static KernelSymbol find_symbol(const Computed *computed, const char *function) {
    KernelSymbol symbol = {};

    if (strncmp(function, POCL_PREFIX, strlen(POCL_PREFIX)) != 0)
        return symbol;
    function += strlen(POCL_PREFIX);
    FOREACH_ARRAY (kernel, computed->kernels, computed->kernel_count) {
        size_t length = strlen(kernel->name);

        if (strncmp(function, kernel->name, length) == 0 &&
            strcmp(function + length, "_workgroup") == 0)
            symbol = (KernelSymbol){symbol.kernel ?: kernel, symbol.kernel != NULL};
    }
    return symbol;
}

static const ComputeKernel *find_running(const Launch *launches, size_t count, const char *name,
                                         int64_t time_ns) {
    size_t begun = SORTED_FIND(launches, count, time_ns + 1);

    for (size_t i = begun; i-- > 0 && begun - i <= LAUNCHES_SEARCHED;)
        if (launches[i].span.end_ns >= time_ns && strcmp(launches[i].kernel->name, name) == 0)
            return launches[i].kernel;
    return NULL;
}

static const ComputeKernel *find_kernel(const CaptureEvidence *evidence,
                                        const KernelSymbol *symbols, const Launch *launches,
                                        size_t count, const Sample *sample) {
    FOREACH_CALL (call, evidence, sample->stack) {
        const KernelSymbol *symbol = &symbols[call->function];

        if (symbol->kernel)
            return symbol->is_shared
                       ? find_running(launches, count, symbol->kernel->name, sample->time_ns)
                       : symbol->kernel;
    }
    return NULL;
}

int kernel_samples_assign(KernelSummary *kernels, const Capture *capture) {
    const CaptureEvidence *evidence = &capture->evidence;
    const Computed *computed = &capture->computed;
    _cleanup_(freep) KernelSymbol *symbols = calloc(evidence->function_count + 1, sizeof(*symbols));
    _cleanup_(freep) Launch *launches = calloc(computed->command_count + 1, sizeof(*launches));
    bool on_cpu = false;
    size_t count = 0;

    if (!symbols || !launches)
        return -ENOMEM;
    for (size_t i = 1; i < evidence->function_count; i++)
        on_cpu |= (symbols[i] = find_symbol(computed, evidence->functions[i].name)).kernel != NULL;
    FOREACH_ARRAY (kernel, kernels, computed->kernel_count) {
        kernel->samples = on_cpu ? 0 : NAN;
        for (int i = 0; i < COUNTER_COUNT; i++)
            kernel->counts[i] = on_cpu && i && evidence->counters_available >> i & 1 ? 0 : NAN;
    }

    if (!on_cpu)
        return 0;

    FOREACH_ARRAY (command, computed->commands, computed->command_count)
        if (command->kernel && command->timing == TIMING_DEVICE)
            launches[count++] = (Launch){command->span, command->kernel};
    SORTED_SORT(launches, count);

    FOREACH_ARRAY (sample, evidence->samples, evidence->sample_count) {
        const ComputeKernel *kernel = find_kernel(evidence, symbols, launches, count, sample);

        if (kernel && sample->counter)
            kernels[kernel - computed->kernels].counts[sample->counter] += sample->count;
        else if (kernel)
            kernels[kernel - computed->kernels].samples++;
    }
    return 0;
}
