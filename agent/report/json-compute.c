/* SPDX-License-Identifier: MIT */
/* Writes the members of a report's JSON that are about compute calls, kernels and transfers. */
#include <math.h>

#include "agent/report/compute.h"
#include "daemon/common/clock.h"

#define MIB (1 << 20)

static void add_count(cJSON *object, const char *key, int64_t count) {
    cJSON_AddNumberToObject(object, key, count < 0 ? NAN : (double)count);
}

static void add_ms(cJSON *object, const char *key, double ns) {
    json_add_figure(object, key, ns / NS_PER_MS);
}

static void add_device_time(cJSON *object, const DeviceTime *time) {
    json_add_text(object, "timing", timing_names[time->timing]);
    json_add_figure(object, "timed_calls", time->timed);
    add_ms(object, "total_ms", time->total_ns);
    add_ms(object, "max_ms", time->max_ns);
}

static void fill_kernel(cJSON *object, const KernelSummary *summary) {
    const ComputeKernel *kernel = summary->kernel;

    add_count(object, "id", kernel->id);
    json_add_text(object, "name", kernel->name);
    json_add_text(object, "api", kernel->api);
    add_count(object, "program", kernel->program ? kernel->program->id : -1);
    add_count(object, "calls", kernel->launches);
    add_device_time(object, &summary->time);
    add_count(object, "local_memory_bytes", kernel->local_bytes);

    cJSON *sizes = cJSON_AddArrayToObject(object, "sizes");
    FOREACH_ARRAY (shape, kernel->shapes, kernel->shape_count) {
        cJSON *element = json_add_object(sizes);

        json_add_text(element, "global", shape->global);
        json_add_text(element, "local", shape->local);
        json_add_text(element, "groups", shape->groups);
        add_count(element, "calls", shape->launches);
    }

    json_add_figure(object, "samples", summary->samples);
    cJSON *counters = cJSON_AddObjectToObject(object, "counters");
    for (int i = 1; i < COUNTER_COUNT; i++)
        json_add_figure(counters, counter_names[i], summary->counts[i]);
}

static void add_transfers(cJSON *array, const Summary *summary) {
    for (Direction direction = 0; direction < DIRECTIONS; direction++) {
        const Transfers *totals = &summary->capture->computed.transfers[direction];
        const DeviceTime *time = &summary->compute.transfers[direction];

        if (!totals->calls)
            continue;

        cJSON *object = json_add_object(array);
        json_add_text(object, "direction",
                      direction == DIRECTION_UNKNOWN ? "" : direction_names[direction]);
        add_count(object, "calls", totals->calls);
        add_count(object, "bytes", totals->unsized < totals->calls ? totals->bytes : -1);
        add_count(object, "unsized_calls", totals->unsized);
        add_device_time(object, time);
        json_add_figure(object, "rate_mb_s", rate_of(time->timed_bytes, time->total_ns) / MIB);
    }
}

static void fill_function(cJSON *object, const FunctionSummary *summary) {
    json_add_text(object, "name", summary->function->name);
    json_add_text(object, "api", summary->function->api);
    add_count(object, "calls", summary->function->calls);
    json_add_figure(object, "errors", summary->errors);
    add_ms(object, "total_ms", summary->total_ns);
    add_ms(object, "max_ms", summary->max_ns);
}

static void fill_context(cJSON *object, const ContextSummary *summary) {
    add_count(object, "id", summary->context->id);
    json_add_text(object, "api", summary->context->api);
    json_add_text(object, "device", summary->device);
    add_count(object, "queues", (int64_t)summary->queues);
    add_count(object, "buffers", summary->context->buffers);
    add_count(object, "buffer_bytes", summary->context->buffer_bytes);

    cJSON *kernels = cJSON_AddObjectToObject(object, "kernels");
    json_add_figure(kernels, "calls", summary->kernels.count);
    add_device_time(kernels, &summary->kernels);

    cJSON *transfers = cJSON_AddObjectToObject(object, "transfers");
    json_add_figure(transfers, "calls", summary->transfers.count);
    json_add_figure(transfers, "bytes", summary->transfers.bytes);
    add_device_time(transfers, &summary->transfers);
}

static void fill_program(cJSON *object, const ComputeProgram *program) {
    add_count(object, "id", program->id);
    json_add_text(object, "api", program->api);
    json_add_text(object, "options", program->options);
    json_add_text(object, "result", program->result);
    add_ms(object, "build_ms", program->build_ns ? (double)program->build_ns : NAN);
    json_add_unless_zero(object, "source_bytes", program->source_bytes);
}

static cJSON *add_longest(cJSON *array, const Summary *summary, const TracedCall *call, Span span) {
    cJSON *object = json_add_object(array);

    add_count(object, "call", call->id);
    json_add_text(object, "function", call->function->name);
    json_add_figure(object, "time_s", seconds_into(summary->capture, span.start_ns));
    add_ms(object, "duration_ms", span_ns(span));
    return object;
}

static void add_longest_commands(cJSON *array, const Summary *summary,
                                 const DeviceCommand *const *commands) {
    for (const DeviceCommand *command; (command = *commands); commands++) {
        cJSON *object = add_longest(array, summary, command->call, command->span);

        json_add_text(object, "timing", timing_names[command->timing]);
        if (command->kernel) {
            add_count(object, "kernel", command->kernel->id);
            json_add_text(object, "name", command->kernel->name);
        } else {
            json_add_text(
                object, "direction",
                command->direction == DIRECTION_UNKNOWN ? "" : direction_names[command->direction]);
            add_count(object, "bytes", command->bytes);
        }
    }
}

void json_add_compute(cJSON *report, const Summary *summary) {
    const Computed *computed = &summary->capture->computed;
    const ComputeSummary *compute = &summary->compute;

    cJSON *array = cJSON_AddArrayToObject(report, "kernels");
    FOREACH_ARRAY (kernel, compute->kernels, computed->kernel_count)
        fill_kernel(json_add_object(array), kernel);
    add_transfers(cJSON_AddArrayToObject(report, "transfers"), summary);

    array = cJSON_AddArrayToObject(report, "api_calls");
    FOREACH_ARRAY (function, compute->functions, computed->function_count)
        fill_function(json_add_object(array), function);

    array = cJSON_AddArrayToObject(report, "contexts");
    FOREACH_ARRAY (context, compute->contexts, computed->context_count)
        fill_context(json_add_object(array), context);

    array = cJSON_AddArrayToObject(report, "programs");
    FOREACH_ARRAY (program, computed->programs, computed->program_count)
        fill_program(json_add_object(array), program);

    cJSON *longest = cJSON_AddObjectToObject(report, "longest");
    array = cJSON_AddArrayToObject(longest, "calls");
    for (const TracedCall *const *call = compute->longest_calls; *call; call++)
        add_longest(array, summary, *call, (*call)->span);
    add_longest_commands(cJSON_AddArrayToObject(longest, "kernels"), summary,
                         compute->longest_launches);
    add_longest_commands(cJSON_AddArrayToObject(longest, "transfers"), summary,
                         compute->longest_transfers);

    array = cJSON_AddArrayToObject(report, "advice");
    FOREACH_ARRAY (advice, summary->advice.items, summary->advice.count) {
        cJSON *object = json_add_object(array);

        json_add_text(object, "rule", advice->rule);
        json_add_text(object, "message", advice->message);
    }
}
