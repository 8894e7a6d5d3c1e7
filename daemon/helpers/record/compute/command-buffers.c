/* SPDX-License-Identifier: MIT */
/* Follows Vulkan's command buffers. A dispatch is recorded into a buffer once, and then runs each
 * time that the buffer is submitted. */
#include <string.h>

#include "daemon/helpers/record/compute/state.h"

/* Beyond this number, a command buffer's dispatches are kept without their sizes. */
#define SIZED_DISPATCHES_MAX 1024

static Dispatches *find_equal(const Object *buffer, Dispatches more) {
    size_t count = buffer->dispatch_count;

    for (size_t i = count < SIZED_DISPATCHES_MAX ? MAX(count, 1) - 1 : 0; i < count; i++)
        if (buffer->dispatches[i].kernel == more.kernel &&
            memcmp(buffer->dispatches[i].groups, more.groups, sizeof(more.groups)) == 0)
            return &buffer->dispatches[i];
    return NULL;
}

static void add(const ComputeState *state, Object *buffer, Dispatches more) {
    if (!state->profile || buffer->dispatch_count >= SIZED_DISPATCHES_MAX)
        memset(more.groups, 0, sizeof(more.groups));

    Dispatches *place = find_equal(buffer, more);
    if (place)
        capped_add(&place->count, more.count);
    else if (more.kernel && (place = ARRAY_APPEND(buffer->dispatches, buffer->dispatch_count)))
        *place = more;
    else
        buffer->is_whole = false;
}

/* A buffer from before some calls were lost is not trusted, because it may have been recorded
 * anew. */
static const Object *find_recorded(ComputeState *state, uint64_t handle) {
    const Object *buffer = object_find(state, API_VULKAN, SPACE_OBJECTS, handle);

    if (buffer && buffer->generation != state->generation)
        buffer = NULL;
    state->has_unseen_dispatches |= !buffer || !buffer->is_whole;
    return buffer;
}

static void run(ComputeState *state, const ApiCall *call, const Dispatches *dispatches) {
    char groups[SIZES_TEXT_SIZE] = "";

    kernels_count(state, dispatches->kernel, dispatches->count, call->start_ns);
    if (dispatches->groups[0])
        sizes_write(groups, dispatches->groups, 3);
    if (state->profile)
        writer_add(state->writer, ROW(commands, .call = call->id, .kernel = dispatches->kernel->id,
                                      .count = dispatches->count, .groups = groups));
}

/* Runs the command buffers that the call lists, or with @primary appends their dispatches to
 * that. */
static void follow_list(ComputeState *state, const ApiCall *call, Object *primary) {
    bool is_second = call->signature->plan.data_kind == DATA_SUBMITS2;
    size_t step = is_second ? SUBMIT2_ITEM_BYTES : sizeof(uint64_t);

    state->has_unseen_dispatches |= call->data.is_broken;
    for (size_t at = 0; at + step <= call->data.size; at += step) {
        uint64_t handle;

        memcpy(&handle, call->data.bytes + at + (is_second ? SUBMIT2_ITEM_HANDLE : 0),
               sizeof(handle));

        const Object *buffer = find_recorded(state, handle);
        for (size_t i = 0; buffer && buffer != primary && i < buffer->dispatch_count; i++)
            if (primary)
                add(state, primary, buffer->dispatches[i]);
            else
                run(state, call, &buffer->dispatches[i]);
    }
}

void command_buffers_follow(ComputeState *state, const ApiCall *call) {
    uint64_t handle = call_argument(call, MEANS_COMMAND_BUFFER);
    Verb verb = call_get_verb(call);

    if (verb == VERB_SUBMIT)
        follow_list(state, call, NULL);

    Object *buffer = handle ? object_find(state, API_VULKAN, SPACE_OBJECTS, handle) : NULL;
    if (!buffer || buffer->generation != state->generation || verb == VERB_BEGIN_COMMANDS) {
        if (!(buffer = object_new(state, API_VULKAN, SPACE_OBJECTS, handle)))
            return;
        buffer->generation = state->generation;
        buffer->is_whole = verb == VERB_BEGIN_COMMANDS;
    }

    if (verb == VERB_BIND)
        buffer->kernel = kernels_identify(state, call);
    else if (verb == VERB_EXECUTE)
        follow_list(state, call, buffer);
    else if (verb == VERB_DISPATCH)
        add(state, buffer,
            (Dispatches){buffer->kernel,
                         {call_argument(call, MEANS_GROUPS),
                          call_argument_after(call, MEANS_GROUPS, 1),
                          call_argument_after(call, MEANS_GROUPS, 2)},
                         1});
}
