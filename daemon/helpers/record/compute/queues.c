/* SPDX-License-Identifier: MIT */
/* Works out when commands ran on the device. The time comes from the OpenCL layer, from PoCL, or
 * from the program's own profiling queries. Without any of those there is only an upper bound: from
 * the command's call to the end of a wait for it. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <string.h>

#include "daemon/common/clock.h"
#include "daemon/common/text.h"
#include "daemon/helpers/record/compute/state.h"

#define PENDING_MAX 500000
#define DURATION_MAX_NS (30 * 24 * 3600 * NS_PER_S)

/* The command that PoCL starts next is looked for among this many of the oldest. */
#define PENDING_SEARCHED 64

static void write_queue(const ComputeState *state, const Queue *queue) {
    if (state->profile)
        writer_add(state->writer,
                   ROW(queues, .id = queue->id, .context = queue->context->id,
                       .is_cpu = optional(queue->is_cpu), .compute_units = queue->compute_units,
                       .device = queue->device));
}

Queue *queues_get(ComputeState *state, const ApiCall *call, uint64_t handle) {
    Api api = call_get_api(call);
    Object *object = handle ? object_get(state, api, SPACE_OBJECTS, handle) : NULL;

    if (!object || object->queue)
        return object ? object->queue : NULL;

    Context *context = objects_context_of(state, call);
    Queue *queue = object->queue = context ? malloc(sizeof(*queue)) : NULL;
    if (queue) {
        *queue = (Queue){++state->queue_count, .context = context,
                         .is_cpu = api == API_CUDA ? 0 : -1, .in_order = api != API_OPENCL};
        TAILQ_INIT(&queue->pending);
        SLIST_INSERT_HEAD(&state->queues, queue, link);
        write_queue(state, queue);
    }
    return queue;
}

static void drop(ComputeState *state, Queue *queue, Pending *pending) {
    TAILQ_REMOVE(&queue->pending, pending, link);
    state->pending_count--;
    free(pending);
}

/* This runs at the entry of the call, because the command may run before the call returns. */
void queues_expect(ComputeState *state, const ApiCall *call) {
    const uint64_t *serial = call_fetched(call, MEANS_QUEUE);
    Queue *queue = call->queue;
    Pending *pending = state->profile && !queue->is_capturing && state->pending_count < PENDING_MAX
                           ? malloc(sizeof(*pending))
                           : NULL;

    if (!pending)
        return;
    *pending = (Pending){call->id,
                         call->start_ns,
                         call->signature->function->command,
                         serial ? *serial : 0,
                         call_argument(call, MEANS_KERNEL),
                         call->tid};
    TAILQ_INSERT_TAIL(&queue->pending, pending, link);
    state->pending_count++;
}

void queues_withdraw(ComputeState *state, const ApiCall *call) {
    Pending *pending = TAILQ_LAST(&call->queue->pending, PendingList);

    while (pending && pending->call > call->id)
        pending = TAILQ_PREV(pending, PendingList, link);
    if (pending && pending->call == call->id)
        drop(state, call->queue, pending);
}

static void add_device_time(const ComputeState *state, int64_t call, int64_t start_ns,
                            int64_t end_ns) {
    writer_add(state->writer, ROW(timings, .call = call, .start_ns = start_ns,
                                  .end_ns = MAX(start_ns, end_ns), .timing = "device"));
}

static void add_upper_bound(const ComputeState *state, int64_t call, int64_t start_ns,
                            int64_t end_ns) {
    writer_add(state->writer, ROW(upper_bounds, .call = call, .start_ns = start_ns,
                                  .end_ns = MAX(start_ns, end_ns)));
}

static void bound(ComputeState *state, Queue *queue, Pending *pending, int64_t time_ns) {
    add_upper_bound(state, pending->call, pending->start_ns, time_ns);
    drop(state, queue, pending);
}

/* Records that every command in the queue up to the call @last was done by @time_ns. */
static void bound_up_to(ComputeState *state, Queue *queue, int64_t last, int64_t time_ns) {
    for (Pending *pending; (pending = TAILQ_FIRST(&queue->pending)) && pending->call <= last;)
        bound(state, queue, pending, time_ns);
}

static void bound_by_event(ComputeState *state, const Object *event, int64_t time_ns) {
    if (event && event->queue && event->queue->in_order)
        bound_up_to(state, event->queue, event->call, time_ns);
    else if (event && event->is_command)
        add_upper_bound(state, event->call, event->start_ns, time_ns);
}

static void follow_wait(ComputeState *state, const ApiCall *call) {
    size_t count = call->data.size / sizeof(uint64_t);
    const uint64_t *handles = (const void *)call->data.bytes;
    uint64_t only = call_argument(call, MEANS_EVENT);

    /* A wait that timed out, or that waited for any one of several fences, proves nothing. */
    if ((uint32_t)call->returned[RETURN_VALUE] ||
        (count > 1 && call_has(call, MEANS_ALL) && !call_argument(call, MEANS_ALL)))
        return;
    FOREACH_ARRAY (handle, only ? &only : handles, only ? 1 : count)
        bound_by_event(state, object_find(state, call_get_api(call), SPACE_EVENTS, *handle),
                       call->end_ns);
}

/* The device has its own clock, so its profiling times give only the duration. */
static void follow_question(ComputeState *state, const ApiCall *call) {
    Object *event = object_find(state, API_OPENCL, SPACE_EVENTS, call_argument(call, MEANS_EVENT));
    uint64_t which = call_argument(call, MEANS_PROFILING_INFO) - CL_PROFILING_COMMAND_START;

    if (!event || !event->is_command || which > 1 || !call_product(call))
        return;
    event->device_times[which] = call_product(call);

    uint64_t duration_ns = event->device_times[1] - event->device_times[0];
    if (event->device_times[!which] && duration_ns < DURATION_MAX_NS)
        writer_add(state->writer, ROW(durations, .call = event->call,
                                      .start_ns = MAX(call->start_ns - (int64_t)duration_ns, 0),
                                      .end_ns = call->start_ns));
}

static void follow_creation(ComputeState *state, const ApiCall *call, const Object *made) {
    const uint64_t *list = call_fetched(call, MEANS_PROPERTIES);
    uint64_t properties = !list || !list[0]                ? call_argument(call, MEANS_FLAGS)
                          : list[0] == CL_QUEUE_PROPERTIES ? list[1]
                                                           : UINT64_MAX;
    Queue *queue = queues_get(state, call, made->handle);

    if (!queue)
        return;
    queue->in_order |= !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    if (call->layer.kind == LAYER_QUEUE) {
        queue->has_layer = true;
        queue->is_cpu = call->layer.queue.is_cpu != 0;
        queue->compute_units = (uint32_t)call->layer.queue.compute_units;
        text_escape(queue->device, sizeof(queue->device), call->data.bytes ?: "");
        write_queue(state, queue);
    }
}

void queues_follow(ComputeState *state, const ApiCall *call, Object *made) {
    Verb verb = call_get_verb(call);
    Object stand_in = {}, *event = made && made->space == SPACE_EVENTS ? made : &stand_in;
    Queue *queue;

    if (!call->end_ns)
        return;
    if (verb == VERB_SUBMIT || verb == VERB_QUEUE_MARKER)
        event =
            object_get(state, call_get_api(call), SPACE_EVENTS, call_argument(call, MEANS_EVENT))
                ?: event;
    event->queue = call->queue;
    event->call = call->id;
    event->start_ns = call->start_ns;
    event->is_command = verb >= VERB_LAUNCH;

    if (call_is_blocking(call))
        bound_by_event(state, event, call->end_ns);
    else if (verb == VERB_FINISH && call->queue)
        bound_up_to(state, call->queue, call->id, call->end_ns);
    else if (verb == VERB_WAIT)
        follow_wait(state, call);
    else if (verb == VERB_ASK_TIME)
        follow_question(state, call);
    else if (made && call->signature->makes == OBJECT_QUEUE)
        follow_creation(state, call, made);

    const Context *context = verb == VERB_FINISH_ALL ? objects_context_of(state, call) : NULL;
    for (queue = context ? SLIST_FIRST(&state->queues) : NULL; queue;
         queue = SLIST_NEXT(queue, link))
        if (queue->context == context)
            bound_up_to(state, queue, call->id, call->end_ns);
}

/* PoCL does not say which call made an event. In an in-order queue it is the oldest pending call of
 * that type and kernel, unless the event is older than all calls that were seen. */
static Pending *find_maker(const Queue *queue, const PoclEvent *event) {
    Pending *pending;
    int searched = 0;

    TAILQ_FOREACH (pending, &queue->pending, link) {
        if (pending->after_serial >= event->serial || ++searched > PENDING_SEARCHED)
            return NULL;
        if (pending->type == event->type && (!pending->kernel || pending->kernel == event->kernel))
            break;
    }
    return pending;
}

static void take_start(ComputeState *state, const ApiCall *notice) {
    const PoclEvent *event = (const void *)call_fetched(notice, MEANS_EVENT);
    const Object *object =
        event ? object_find(state, API_OPENCL, SPACE_OBJECTS, event->queue) : NULL;
    Queue *queue = object ? object->queue : NULL;

    if (!queue || event->queue_properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return;
    queue->in_order = true;

    Context *context = objects_get_context(state, API_OPENCL, event->context) ?: queue->context;
    if (TAKE_AS(queue->context, context) != context)
        write_queue(state, queue);

    Pending *maker = queue->has_layer ? NULL : find_maker(queue, event);
    if (!maker)
        return;

    Object *running = object_new(state, API_OPENCL, SPACE_RUNNING, notice->words[0]);
    if (running) {
        running->call = maker->call;
        running->start_ns = notice->start_ns;
    }

    /* Another thread's call may have begun earlier, and reached the queue later. */
    TAILQ_FOREACH_SAFE (pending, &queue->pending, link) {
        if (pending == maker)
            break;
        if (pending->tid == maker->tid)
            bound(state, queue, pending, notice->start_ns);
    }
    drop(state, queue, maker);
}

static void take_report(ComputeState *state, const ApiCall *notice, ApiCall *open) {
    const LayerReport *report = (const void *)call_fetched(notice, MEANS_STRUCTURE);
    Object *event;

    if (report && report->kind == LAYER_DONE &&
        (event = object_find(state, API_OPENCL, SPACE_REPORTED, report->done.event))) {
        int64_t start_ns = event->start_ns + (int64_t)MIN(report->done.wait_ns, DURATION_MAX_NS);

        if (report->done.run_ns < DURATION_MAX_NS)
            add_device_time(state, event->call, start_ns, start_ns + (int64_t)report->done.run_ns);
        object_remove(state, event);
    }
    if (!report || !open || (report->kind != LAYER_QUEUE && report->kind != LAYER_COMMAND))
        return;

    open->layer = *report;
    if (!open->data.bytes && notice->data.bytes)
        open->data = (Data){strdup(notice->data.bytes)};
    if (report->kind == LAYER_COMMAND &&
        (event = object_new(state, API_OPENCL, SPACE_REPORTED, report->command.event))) {
        event->call = open->id;
        event->start_ns = open->start_ns;
        if (open->queue) {
            open->queue->has_layer = true;
            queues_withdraw(state, open);
        }
    }
}

void queues_take_notice(ComputeState *state, const ApiCall *notice, ApiCall *open) {
    Object *running;

    if (call_get_verb(notice) == VERB_REPORT) {
        take_report(state, notice, open);
    } else if (call_get_verb(notice) == VERB_RUNNING) {
        take_start(state, notice);
    } else if ((running = object_find(state, API_OPENCL, SPACE_RUNNING,
                                      call_argument(notice, MEANS_EVENT)))) {
        add_device_time(state, running->call, running->start_ns, notice->start_ns);
        object_remove(state, running);
    }
}
