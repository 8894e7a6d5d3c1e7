/* SPDX-License-Identifier: MIT */
#include "agent/analysis/compute.h"

#include <math.h>

DeviceTime device_time_of_folded(const Folded *folded) {
    bool is_timed = folded->measured;

    return (DeviceTime){!is_timed         ? TIMING_NONE
                        : folded->bounded ? TIMING_UPPER_BOUND
                                          : TIMING_DEVICE,
                        (double)folded->count,
                        (double)folded->measured,
                        folded->bytes,
                        folded->measured_bytes,
                        is_timed ? folded->total : NAN,
                        is_timed ? folded->most : NAN,
                        folded->last_ns};
}

void device_time_add(DeviceTime *time, const DeviceCommand *command) {
    double bytes = command->kernel ? 0 : (double)MAX(command->bytes, 0);
    Span span = command->span;

    time->count += (double)command->count;
    time->bytes += bytes;
    if (command->timing == TIMING_NONE)
        return;

    time->max_ns = fmax(time->max_ns, (double)(span.end_ns - span.start_ns));
    if (command->timing == TIMING_UPPER_BOUND) {
        span.start_ns = MAX(span.start_ns, time->last_end_ns);
        span.end_ns = time->last_end_ns = MAX(span.end_ns, time->last_end_ns);
    }
    time->total_ns = fmax(time->total_ns, 0) + (double)(span.end_ns - span.start_ns);
    time->timing =
        time->timing == TIMING_NONE ? command->timing : MAX(time->timing, command->timing);
    time->timed += (double)command->count;
    time->timed_bytes += bytes;
}

/* Inserts @item into @list, which holds the longest items in order, if its span is long enough. */
#define RANK(list, item)                                                                        \
    for (int at = WORST_COUNT - 1;                                                              \
         at >= 0 && (!(list)[at] || span_ns((list)[at]->span) < span_ns((item)->span)); at--) { \
        (list)[at + 1] = at + 1 < WORST_COUNT ? (list)[at] : NULL;                              \
        (list)[at] = (item);                                                                    \
    }

static void add_commands(ComputeSummary *summary, const Computed *computed) {
    FOREACH_ARRAY (command, computed->commands, computed->command_count) {
        const ComputeQueue *queue = command->call->queue;
        ContextSummary *context = queue && queue->context
                                      ? &summary->contexts[queue->context - computed->contexts]
                                      : NULL;
        const DeviceCommand **longest =
            command->kernel ? summary->longest_launches : summary->longest_transfers;

        if (command->kernel) {
            device_time_add(&summary->kernels[command->kernel - computed->kernels].time, command);
            device_time_add(&summary->all_kernels, command);
        } else {
            device_time_add(&summary->transfers[command->direction], command);
        }
        if (context)
            device_time_add(command->kernel ? &context->kernels : &context->transfers, command);
        if (command->timing != TIMING_NONE && command->span.end_ns)
            RANK(longest, command)
    }
}

static void add_calls(ComputeSummary *summary, const Computed *computed) {
    for (size_t i = 0; i < computed->function_count; i++) {
        const ApiFunction *function = &computed->functions[i];

        summary->functions[i] =
            (FunctionSummary){function, function->returns ? (double)function->errors : NAN,
                              function->returns ? (double)function->total_ns : NAN,
                              function->folded.measured ? function->folded.most : NAN};
    }
    FOREACH_ARRAY (call, computed->calls, computed->call_count) {
        FunctionSummary *function = &summary->functions[call->function - computed->functions];

        function->max_ns = fmax(function->max_ns, span_ns(call->span));
        if (call->span.end_ns)
            RANK(summary->longest_calls, call)
    }
}

static int compare_times(double a, double b) {
    return COMPARE(fmax(b, 0), fmax(a, 0));
}

static int compare_functions(const void *left, const void *right) {
    const FunctionSummary *a = left, *b = right;

    return compare_times(a->total_ns, b->total_ns) ?: COMPARE(b->function->calls, a->function->calls) ?: COMPARE(a->function, b->function);
}

static int compare_kernels(const void *left, const void *right) {
    const KernelSummary *a = left, *b = right;

    return compare_times(a->time.total_ns, b->time.total_ns) ?: COMPARE(b->kernel->launches, a->kernel->launches) ?: COMPARE(a->kernel, b->kernel);
}

static int compare_contexts(const void *left, const void *right) {
    const ContextSummary *a = left, *b = right;

    return compare_times(a->kernels.total_ns, b->kernels.total_ns)
               ?: COMPARE(a->context, b->context);
}

int compute_summarise(ComputeSummary *summary, const Capture *capture) {
    const Computed *computed = &capture->computed;

    *summary = (ComputeSummary){calloc(computed->function_count + 1, sizeof(FunctionSummary)),
                                calloc(computed->kernel_count + 1, sizeof(KernelSummary)),
                                calloc(computed->context_count + 1, sizeof(ContextSummary)),
                                .all_kernels = device_time_of_folded(&computed->folded_launches)};
    if (!summary->functions || !summary->kernels || !summary->contexts)
        return -ENOMEM;

    for (Direction direction = 0; direction < DIRECTIONS; direction++)
        summary->transfers[direction] =
            device_time_of_folded(&computed->folded_transfers[direction]);
    FOREACH_ARRAY (kernel, computed->kernels, computed->kernel_count)
        summary->kernels[kernel - computed->kernels] =
            (KernelSummary){kernel, device_time_of_folded(&kernel->folded)};
    FOREACH_ARRAY (context, computed->contexts, computed->context_count)
        summary->contexts[context - computed->contexts] =
            (ContextSummary){context, "", 0, device_time_of_folded(&context->folded_launches),
                             device_time_of_folded(&context->folded_transfers)};
    FOREACH_ARRAY (queue, computed->queues, computed->queue_count)
        if (queue->context) {
            ContextSummary *context = &summary->contexts[queue->context - computed->contexts];

            context->queues++;
            context->device = context->device[0] ? context->device : queue->device;
        }
    add_calls(summary, computed);
    add_commands(summary, computed);
    if (kernel_samples_assign(summary->kernels, capture) < 0)
        return -ENOMEM;

    qsort(summary->functions, computed->function_count, sizeof(FunctionSummary), compare_functions);
    qsort(summary->kernels, computed->kernel_count, sizeof(KernelSummary), compare_kernels);
    qsort(summary->contexts, computed->context_count, sizeof(ContextSummary), compare_contexts);
    return 0;
}

void compute_summary_clear(ComputeSummary *summary) {
    free(summary->functions);
    free(summary->kernels);
    free(summary->contexts);
    *summary = (ComputeSummary){};
}
