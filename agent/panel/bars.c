/* SPDX-License-Identifier: MIT */
#include "agent/panel/bars.h"

#include <inttypes.h>

#include "daemon/common/clock.h"
#include "daemon/common/units.h"

static void name_thread(char out[LANE_NAME_SIZE], const Capture *capture, uint32_t tid) {
    const char *name = evidence_thread_name(&capture->evidence, tid);

    snprintf(out, LANE_NAME_SIZE, "%s%s(%u)", name, name[0] ? " " : "", tid);
}

void lane_name(char out[LANE_NAME_SIZE], const Capture *capture, const Lane *lane) {
    const ComputeQueue *queue = lane->queue;
    char thread[LANE_NAME_SIZE];

    if (queue) {
        snprintf(out, LANE_NAME_SIZE, "Queue %" PRId64 "%s%s", queue->id,
                 queue->device[0] ? " on " : "", queue->device);
    } else if (lane->is_queue) {
        snprintf(out, LANE_NAME_SIZE, "No known queue");
    } else {
        name_thread(thread, capture, lane->tid);
        snprintf(out, LANE_NAME_SIZE, "%s%s", capture->computed.call_count ? "Thread " : "",
                 thread);
    }
}

static BarLook look_of_task(const Capture *capture, const void *item) {
    const Task *task = item;

    return (BarLook){capture->annotations.kinds[task->kind].name, task->kind};
}

static void describe_task(char out[BAR_WORDS_SIZE], const Capture *capture, const void *item) {
    const Task *task = item;
    const TaskKind *kind = &capture->annotations.kinds[task->kind];
    char name[ANNOTATION_WORDS_SIZE], thread[LANE_NAME_SIZE];

    annotations_name(name, kind->domain, kind->name);
    name_thread(thread, capture, task->tid);
    snprintf(out, BAR_WORDS_SIZE, "%s took %.2f ms on thread %s", name,
             (double)(task->span.end_ns - task->span.start_ns) / NS_PER_MS, thread);
}

static BarLook look_of_call(const Capture *capture, const void *item) {
    const TracedCall *call = item;

    return (BarLook){call->function->name, call->function->kind, call->failed};
}

static void describe_call(char out[BAR_WORDS_SIZE], const Capture *capture, const void *item) {
    const TracedCall *call = item;
    char thread[LANE_NAME_SIZE], time[UNIT_TEXT_SIZE];

    name_thread(thread, capture, call->tid);
    snprintf(out, BAR_WORDS_SIZE, "%s %s%s on thread %s", call->function->name,
             !call->span.end_ns ? "was not seen to return"
             : call->failed     ? "failed after "
                                : "took ",
             call->span.end_ns ? units_of_time(time, span_ns(call->span)) : "", thread);
}

static BarLook look_of_command(const Capture *capture, const void *item) {
    const DeviceCommand *command = item;
    const ComputeKernel *kernel = command->kernel;

    return (BarLook){kernel ? kernel->name : direction_names[command->direction],
                     kernel ? DIRECTIONS + (kernel - capture->computed.kernels)
                            : command->direction,
                     .is_upper_bound = command->timing == TIMING_UPPER_BOUND};
}

static void describe_command(char out[BAR_WORDS_SIZE], const Capture *capture, const void *item) {
    const DeviceCommand *command = item;
    char name[ANNOTATION_WORDS_SIZE], figure[UNIT_TEXT_SIZE], queue[64] = "";

    if (!command->kernel)
        FORMAT(name, "%s %s",
               command->bytes < 0 ? "an unknown size"
                                  : units_of_bytes(figure, (double)command->bytes),
               direction_names[command->direction]);
    else if (command->count > 1)
        FORMAT(name, "%" PRId64 " launches of %s", command->count, command->kernel->name);
    else
        COPY_STRING(name, command->kernel->name);
    if (command->call->queue)
        FORMAT(queue, ", in queue %" PRId64, command->call->queue->id);

    units_of_time(figure, span_ns(command->span));
    if (command->timing == TIMING_DEVICE)
        snprintf(out, BAR_WORDS_SIZE, "%s took %s on the device%s", name, figure, queue);
    else if (command->timing == TIMING_UPPER_BOUND)
        snprintf(out, BAR_WORDS_SIZE, "%s took at most %s (an upper bound)%s", name, figure, queue);
    else
        snprintf(out, BAR_WORDS_SIZE, "%s was not timed%s", name, queue);
}

const SubjectInfo *subject_info(Subject subject) {
    static const SubjectInfo subjects[SUBJECTS] = {
        {"task", "threads", "No task runs in this time", look_of_task, describe_task},
        {"call", "threads", "No call is made in this time", look_of_call, describe_call},
        {"command", "queues", "No command runs in this time", look_of_command, describe_command},
    };

    return &subjects[subject];
}
