/* SPDX-License-Identifier: MIT */
/* A dispatch is recorded once, and runs each time that its command buffer is submitted. */
#include <string.h>

#include "daemon/helpers/record/compute/world.h"

/* Past this, a command buffer's dispatches are kept without their sizes. */
#define SIZED_DISPATCHES_MAX 1024

static Dispatches *find_equal(const Object *order, Dispatches more) {
    size_t count = order->dispatch_count;

    for (size_t i = count < SIZED_DISPATCHES_MAX ? MAX(count, 1) - 1 : 0; i < count; i++)
        if (order->dispatches[i].kernel == more.kernel &&
            memcmp(order->dispatches[i].groups, more.groups, sizeof(more.groups)) == 0)
            return &order->dispatches[i];
    return NULL;
}

static void add(const World *world, Object *order, Dispatches more) {
    if (!world->profile || order->dispatch_count >= SIZED_DISPATCHES_MAX)
        memset(more.groups, 0, sizeof(more.groups));

    Dispatches *place = find_equal(order, more);
    if (place)
        capped_add(&place->count, more.count);
    else if (more.kernel && (place = ARRAY_APPEND(order->dispatches, order->dispatch_count)))
        *place = more;
    else
        order->is_whole = false;
}

/* One from before calls went missing may have been recorded anew. */
static const Object *find_recorded(World *world, uint64_t handle) {
    const Object *order = object_find(world, API_VULKAN, REALM_OBJECTS, handle);

    if (order && order->era != world->era)
        order = NULL;
    world->has_unseen_orders |= !order || !order->is_whole;
    return order;
}

static void run(World *world, const ApiCall *call, const Dispatches *dispatches) {
    char groups[SIZES_TEXT_SIZE] = "";

    kernels_count(world, dispatches->kernel, dispatches->count, call->start_ns);
    if (dispatches->groups[0])
        sizes_write(groups, dispatches->groups, 3);
    if (world->profile)
        writer_add(world->writer, ROW(commands, .call = call->id, .kernel = dispatches->kernel->id,
                                      .count = dispatches->count, .groups = groups));
}

/* Runs the command buffers in the call's data, or has @primary run them. */
static void follow_list(World *world, const ApiCall *call, Object *primary) {
    bool is_second = call->signature->plan.data_kind == DATA_SUBMITS2;
    size_t step = is_second ? SUBMIT2_ITEM_BYTES : sizeof(uint64_t);

    world->has_unseen_orders |= call->data.is_broken;
    for (size_t at = 0; at + step <= call->data.size; at += step) {
        uint64_t handle;

        memcpy(&handle, call->data.bytes + at + (is_second ? SUBMIT2_ITEM_HANDLE : 0),
               sizeof(handle));

        const Object *order = find_recorded(world, handle);
        for (size_t i = 0; order && order != primary && i < order->dispatch_count; i++)
            if (primary)
                add(world, primary, order->dispatches[i]);
            else
                run(world, call, &order->dispatches[i]);
    }
}

void orders_follow(World *world, const ApiCall *call) {
    uint64_t handle = call_argument(call, MEANS_ORDER);
    Verb verb = call_get_verb(call);

    if (verb == VERB_SUBMIT)
        follow_list(world, call, NULL);

    Object *order = handle ? object_find(world, API_VULKAN, REALM_OBJECTS, handle) : NULL;
    if (!order || order->era != world->era || verb == VERB_START_ORDER) {
        if (!(order = object_new(world, API_VULKAN, REALM_OBJECTS, handle)))
            return;
        order->era = world->era;
        order->is_whole = verb == VERB_START_ORDER;
    }

    if (verb == VERB_BIND)
        order->kernel = kernels_identify(world, call);
    else if (verb == VERB_EXECUTE)
        follow_list(world, call, order);
    else if (verb == VERB_DISPATCH)
        add(world, order,
            (Dispatches){order->kernel,
                         {call_argument(call, MEANS_GROUPS),
                          call_argument_after(call, MEANS_GROUPS, 1),
                          call_argument_after(call, MEANS_GROUPS, 2)},
                         1});
}
