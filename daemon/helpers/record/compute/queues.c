/* SPDX-License-Identifier: MIT */
/* A command's time on the device comes from the layer, from PoCL, or from the program's own
 * questions. Otherwise it lies between the command's call and the end of a wait for it. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <string.h>

#include "daemon/common/clock.h"
#include "daemon/common/text.h"
#include "daemon/helpers/record/compute/world.h"

#define PENDING_MAX 500000
#define DURATION_MAX_NS (30 * 24 * 3600 * NS_PER_S)

/* PoCL's next command is among so many of the oldest. */
#define PENDING_SEARCHED 64

static void write_queue(const World *world, const Queue *queue) {
    if (world->profile)
        writer_add(world->writer,
                   ROW(queues, .id = queue->id, .context = queue->context->id,
                       .is_cpu = optional(queue->is_cpu), .compute_units = queue->compute_units,
                       .device = queue->device));
}

Queue *queues_get(World *world, const ApiCall *call, uint64_t handle) {
    Api api = call_get_api(call);
    Object *object = handle ? object_get(world, api, REALM_OBJECTS, handle) : NULL;

    if (!object || object->queue)
        return object ? object->queue : NULL;

    Context *context = objects_context_of(world, call);
    Queue *queue = object->queue = context ? malloc(sizeof(*queue)) : NULL;
    if (queue) {
        *queue = (Queue){++world->queue_count, .context = context,
                         .is_cpu = api == API_CUDA ? 0 : -1, .in_order = api != API_OPENCL};
        TAILQ_INIT(&queue->pending);
        SLIST_INSERT_HEAD(&world->queues, queue, link);
        write_queue(world, queue);
    }
    return queue;
}

static void drop(World *world, Queue *queue, Pending *pending) {
    TAILQ_REMOVE(&queue->pending, pending, link);
    world->pending_count--;
    free(pending);
}

/* At the entry already, since the command may run before the call returns. */
void queues_expect(World *world, const ApiCall *call) {
    const uint64_t *serial = call_fetched(call, MEANS_QUEUE);
    Queue *queue = call->queue;
    Pending *pending = world->profile && !queue->is_capturing && world->pending_count < PENDING_MAX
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
    world->pending_count++;
}

void queues_withdraw(World *world, const ApiCall *call) {
    Pending *pending = TAILQ_LAST(&call->queue->pending, PendingList);

    while (pending && pending->call > call->id)
        pending = TAILQ_PREV(pending, PendingList, link);
    if (pending && pending->call == call->id)
        drop(world, call->queue, pending);
}

static void add_device_time(const World *world, int64_t call, int64_t start_ns, int64_t end_ns) {
    writer_add(world->writer, ROW(timings, .call = call, .start_ns = start_ns,
                                  .end_ns = MAX(start_ns, end_ns), .timing = "device"));
}

static void add_upper_bound(const World *world, int64_t call, int64_t start_ns, int64_t end_ns) {
    writer_add(world->writer, ROW(upper_bounds, .call = call, .start_ns = start_ns,
                                  .end_ns = MAX(start_ns, end_ns)));
}

static void bound(World *world, Queue *queue, Pending *pending, int64_t time_ns) {
    add_upper_bound(world, pending->call, pending->start_ns, time_ns);
    drop(world, queue, pending);
}

/* All that it was given up to call @last was done by @time_ns. */
static void settle(World *world, Queue *queue, int64_t last, int64_t time_ns) {
    for (Pending *pending; (pending = TAILQ_FIRST(&queue->pending)) && pending->call <= last;)
        bound(world, queue, pending, time_ns);
}

static void settle_event(World *world, const Object *event, int64_t time_ns) {
    if (event && event->queue && event->queue->in_order)
        settle(world, event->queue, event->call, time_ns);
    else if (event && event->is_command)
        add_upper_bound(world, event->call, event->start_ns, time_ns);
}

static void follow_wait(World *world, const ApiCall *call) {
    size_t count = call->data.size / sizeof(uint64_t);
    const uint64_t *handles = (const void *)call->data.bytes;
    uint64_t only = call_argument(call, MEANS_EVENT);

    /* A time-out, or one fence of several, tells of none. */
    if ((uint32_t)call->returned[RETURN_VALUE] ||
        (count > 1 && call_has(call, MEANS_ALL) && !call_argument(call, MEANS_ALL)))
        return;
    FOREACH_ARRAY (handle, only ? &only : handles, only ? 1 : count)
        settle_event(world, object_find(world, call_get_api(call), REALM_EVENTS, *handle),
                     call->end_ns);
}

/* The device's clock is its own, so these times give the duration only. */
static void follow_question(World *world, const ApiCall *call) {
    Object *event = object_find(world, API_OPENCL, REALM_EVENTS, call_argument(call, MEANS_EVENT));
    uint64_t which = call_argument(call, MEANS_QUESTION) - CL_PROFILING_COMMAND_START;

    if (!event || !event->is_command || which > 1 || !call_product(call))
        return;
    event->device_times[which] = call_product(call);

    uint64_t duration_ns = event->device_times[1] - event->device_times[0];
    if (event->device_times[!which] && duration_ns < DURATION_MAX_NS)
        writer_add(world->writer, ROW(durations, .call = event->call,
                                      .start_ns = MAX(call->start_ns - (int64_t)duration_ns, 0),
                                      .end_ns = call->start_ns));
}

static void follow_creation(World *world, const ApiCall *call, const Object *made) {
    const uint64_t *list = call_fetched(call, MEANS_PROPERTIES);
    uint64_t properties = !list || !list[0]                ? call_argument(call, MEANS_FLAGS)
                          : list[0] == CL_QUEUE_PROPERTIES ? list[1]
                                                           : UINT64_MAX;
    Queue *queue = queues_get(world, call, made->handle);

    if (!queue)
        return;
    queue->in_order |= !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    if (call->layer.kind == LAYER_QUEUE) {
        queue->has_layer = true;
        queue->is_cpu = call->layer.queue.is_cpu != 0;
        queue->compute_units = (uint32_t)call->layer.queue.compute_units;
        text_escape(queue->device, sizeof(queue->device), call->data.bytes ?: "");
        write_queue(world, queue);
    }
}

void queues_follow(World *world, const ApiCall *call, Object *made) {
    Verb verb = call_get_verb(call);
    Object stand_in = {}, *event = made && made->realm == REALM_EVENTS ? made : &stand_in;
    Queue *queue;

    if (!call->end_ns)
        return;
    if (verb == VERB_SUBMIT || verb == VERB_QUEUE_MARKER)
        event =
            object_get(world, call_get_api(call), REALM_EVENTS, call_argument(call, MEANS_EVENT))
                ?: event;
    event->queue = call->queue;
    event->call = call->id;
    event->start_ns = call->start_ns;
    event->is_command = verb >= VERB_LAUNCH;

    if (call_is_blocking(call))
        settle_event(world, event, call->end_ns);
    else if (verb == VERB_FINISH && call->queue)
        settle(world, call->queue, call->id, call->end_ns);
    else if (verb == VERB_WAIT)
        follow_wait(world, call);
    else if (verb == VERB_ASK_TIME)
        follow_question(world, call);
    else if (made && call->signature->makes == OBJECT_QUEUE)
        follow_creation(world, call, made);

    const Context *context = verb == VERB_FINISH_ALL ? objects_context_of(world, call) : NULL;
    for (queue = context ? SLIST_FIRST(&world->queues) : NULL; queue;
         queue = SLIST_NEXT(queue, link))
        if (queue->context == context)
            settle(world, queue, call->id, call->end_ns);
}

/* PoCL does not say which call has made an event. In a queue that keeps its order it is the oldest
 * of that type and kernel, unless the event is older than all that were seen. */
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

static void take_start(World *world, const ApiCall *news) {
    const PoclEvent *event = (const void *)call_fetched(news, MEANS_EVENT);
    const Object *object =
        event ? object_find(world, API_OPENCL, REALM_OBJECTS, event->queue) : NULL;
    Queue *queue = object ? object->queue : NULL;

    if (!queue || event->queue_properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return;
    queue->in_order = true;

    Context *context = objects_get_context(world, API_OPENCL, event->context) ?: queue->context;
    if (TAKE_AS(queue->context, context) != context)
        write_queue(world, queue);

    Pending *maker = queue->has_layer ? NULL : find_maker(queue, event);
    if (!maker)
        return;

    Object *running = object_new(world, API_OPENCL, REALM_RUNNING, news->words[0]);
    if (running) {
        running->call = maker->call;
        running->start_ns = news->start_ns;
    }

    /* Another thread's call may have begun earlier, and reached the queue later. */
    TAILQ_FOREACH_SAFE (pending, &queue->pending, link) {
        if (pending == maker)
            break;
        if (pending->tid == maker->tid)
            bound(world, queue, pending, news->start_ns);
    }
    drop(world, queue, maker);
}

static void take_report(World *world, const ApiCall *news, ApiCall *open) {
    const LayerReport *report = (const void *)call_fetched(news, MEANS_STRUCTURE);
    Object *event;

    if (report && report->kind == LAYER_DONE &&
        (event = object_find(world, API_OPENCL, REALM_REPORTED, report->done.event))) {
        int64_t start_ns = event->start_ns + (int64_t)MIN(report->done.wait_ns, DURATION_MAX_NS);

        if (report->done.run_ns < DURATION_MAX_NS)
            add_device_time(world, event->call, start_ns, start_ns + (int64_t)report->done.run_ns);
        object_remove(world, event);
    }
    if (!report || !open || (report->kind != LAYER_QUEUE && report->kind != LAYER_COMMAND))
        return;

    open->layer = *report;
    if (!open->data.bytes && news->data.bytes)
        open->data = (Data){strdup(news->data.bytes)};
    if (report->kind == LAYER_COMMAND &&
        (event = object_new(world, API_OPENCL, REALM_REPORTED, report->command.event))) {
        event->call = open->id;
        event->start_ns = open->start_ns;
        if (open->queue) {
            open->queue->has_layer = true;
            queues_withdraw(world, open);
        }
    }
}

void queues_take_news(World *world, const ApiCall *news, ApiCall *open) {
    Object *running;

    if (call_get_verb(news) == VERB_REPORT) {
        take_report(world, news, open);
    } else if (call_get_verb(news) == VERB_RUNNING) {
        take_start(world, news);
    } else if ((running = object_find(world, API_OPENCL, REALM_RUNNING,
                                      call_argument(news, MEANS_EVENT)))) {
        add_device_time(world, running->call, running->start_ns, news->start_ns);
        object_remove(world, running);
    }
}
