/* SPDX-License-Identifier: MIT */
/* Tracks the objects behind a program's handles, and counts their references to find leaks. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <search.h>

#include "daemon/helpers/record/compute/state.h"

#define OBJECTS_MAX 250000
#define OBJECTS_MAX_IN_WATCH 20000

static int compare_objects(const void *left, const void *right) {
    const Object *a = left, *b = right;

    return COMPARE(a->handle, b->handle) ?: COMPARE(a->space, b->space) ?: COMPARE(a->api, b->api);
}

Object *object_find(const ComputeState *state, Api api, HandleSpace space, uint64_t handle) {
    Object **found = tfind(&(Object){handle, api, space}, &state->objects, compare_objects);

    return found ? *found : NULL;
}

Object *object_get(ComputeState *state, Api api, HandleSpace space, uint64_t handle) {
    Object *object = object_find(state, api, space, handle);

    if (object || state->object_count >= (state->profile ? OBJECTS_MAX : OBJECTS_MAX_IN_WATCH) ||
        !(object = malloc(sizeof(*object))))
        return object;
    *object = (Object){handle, api, space};
    if (!tsearch(object, &state->objects, compare_objects))
        free(TAKE(object));
    state->object_count += object != NULL;
    return object;
}

Object *object_new(ComputeState *state, Api api, HandleSpace space, uint64_t handle) {
    Object *object = handle ? object_get(state, api, space, handle) : NULL;

    if (object) {
        free(object->dispatches);
        *object = (Object){handle, api, space};
    }
    return object;
}

void object_remove(ComputeState *state, Object *object) {
    tdelete(object, &state->objects, compare_objects);
    state->object_count--;
    free(object->dispatches);
    free(object);
}

static void write_context(const ComputeState *state, const Context *context) {
    if (state->profile)
        writer_add(state->writer,
                   ROW(contexts, .id = context->id, .buffers = context->buffers,
                       .buffer_bytes = context->buffer_bytes, .api = api_name(context->api)));
}

Context *objects_get_context(ComputeState *state, Api api, uint64_t handle) {
    Object *object = object_get(state, api, SPACE_OBJECTS, handle);

    if (object && !object->context && (object->context = malloc(sizeof(Context)))) {
        *object->context = (Context){++state->context_count, .api = api};
        write_context(state, object->context);
    }
    return object ? object->context : NULL;
}

Context *objects_context_of(ComputeState *state, const ApiCall *call) {
    const Object *thread = object_find(state, call_get_api(call), SPACE_THREADS, call->tid);
    uint64_t handle = call_argument(call, MEANS_CONTEXT);

    return !handle && thread && thread->context
               ? thread->context
               : objects_get_context(state, call_get_api(call), handle);
}

void objects_count_reference(ComputeState *state, const ApiCall *call) {
    const Signature *signature = call->signature;
    unsigned place = signature->places[MEANS_BUFFER] ?: 1;
    Object *object = object_find(state, call_get_api(call),
                                 call_has(call, MEANS_EVENT) ? SPACE_EVENTS : SPACE_OBJECTS,
                                 call->words[place - 1]);

    if (!object || !object->references)
        return;
    object->references += call_get_verb(call) == VERB_RETAIN ? 1 : -1;
    if (!object->references)
        object_remove(state, object);
}

/* Returns the size of one element of a cl_image_format, or 0 if the format is unknown. */
static int64_t element_bytes(uint64_t format) {
    static const uint8_t channels[] = {1, 1, 2, 2, 3, 4, 4, 4, 1, 1, 2, 3, 4, 1, 1, 3, 4, 4, 4, 4};
    static const int8_t channel_bytes[] = {1, 2, 1, 2, -2, -2, -4, 1, 2, 4, 1, 2, 4, 2, 4, -4, -4};
    uint32_t order = (uint32_t)format - CL_R, type = (uint32_t)(format >> 32) - CL_SNORM_INT8;

    if (order >= COUNT_OF(channels) || type >= COUNT_OF(channel_bytes))
        return 0;

    /* A negative size belongs to a packed type, which holds all channels. */
    return channel_bytes[type] < 0 ? -channel_bytes[type] : channels[order] * channel_bytes[type];
}

int64_t objects_image_bytes(const ApiCall *call) {
    const uint64_t *format = call_fetched(call, MEANS_FORMAT);
    const cl_image_desc *shape = (const void *)call_fetched(call, MEANS_IMAGE_SHAPE);
    uint64_t sizes[3] = {call_argument(call, MEANS_WIDTH),
                         call_argument_after(call, MEANS_WIDTH, 1),
                         call_argument(call, MEANS_DEPTH) ?: 1};

    if (shape) {
        cl_mem_object_type type = shape->image_type;

        sizes[0] = shape->image_width;
        sizes[1] = type < CL_MEM_OBJECT_IMAGE1D ? shape->image_height : 1;
        sizes[2] = type == CL_MEM_OBJECT_IMAGE3D ? shape->image_depth
                   : type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE1D_ARRAY
                       ? shape->image_array_size
                       : 1;
    }
    return capped_product(capped_product(sizes[0], sizes[1]),
                          capped_product(sizes[2], format ? element_bytes(*format) : 0));
}

static void release_all(ComputeState *state, const ApiCall *call) {
    const uint64_t *handles = (const void *)call->data.bytes;

    FOREACH_ARRAY (handle, handles, call->data.size / sizeof(*handles)) {
        Object *object = object_find(state, call_get_api(call), SPACE_OBJECTS, *handle);

        if (object && object->references)
            object_remove(state, object);
    }
}

static void select_context(ComputeState *state, const ApiCall *call, uint64_t handle) {
    Object *thread = object_get(state, API_CUDA, SPACE_THREADS, call->tid);

    if (thread)
        thread->context = handle ? objects_get_context(state, API_CUDA, handle) : NULL;
}

Object *objects_follow(ComputeState *state, const ApiCall *call) {
    const uint64_t *format = call_fetched(call, MEANS_FORMAT);
    ObjectType type = call->signature->makes;

    if (call_get_verb(call) == VERB_RELEASE_ALL)
        release_all(state, call);

    /* A call that maps memory returns an address, and gives its event through an argument. */
    uint64_t handle = call_has(call, MEANS_OUT) ? call->returned[RETURN_OUT] : call_product(call);
    Object *made = type ? object_new(state, call_get_api(call),
                                     type == OBJECT_EVENT ? SPACE_EVENTS : SPACE_OBJECTS, handle)
                        : NULL;

    if (call_get_verb(call) == VERB_SELECT)
        select_context(state, call, call_argument(call, MEANS_CONTEXT));
    if (!made)
        return NULL;

    made->references = 1;
    made->maker = call->function;
    if (type == OBJECT_CONTEXT && call_get_api(call) == API_CUDA)
        select_context(state, call, made->handle);

    /* A sub-buffer takes no memory of its own. */
    if ((type != OBJECT_BUFFER && type != OBJECT_IMAGE) || call_has(call, MEANS_BUFFER))
        return made;

    Context *context = objects_context_of(state, call);
    made->bytes =
        format ? element_bytes(*format) : capped_product(call_argument(call, MEANS_SIZE), 1);
    if (context) {
        context->buffers++;
        capped_add(&context->buffer_bytes, format ? objects_image_bytes(call) : made->bytes);
        write_context(state, context);
    }
    return made;
}

typedef struct Leaks {
    int64_t count, bytes;
} Leaks;

static void count_leak(const void *node, VISIT visit, void *data) {
    const Object *object = *(Object *const *)node;
    Leaks *leaks = (Leaks *)data + object->maker;

    if ((visit == postorder || visit == leaf) && object->references) {
        leaks->count++;
        capped_add(&leaks->bytes, object->bytes);
    }
}

void objects_write_leaks(const ComputeState *state, const Signature *signatures) {
    Leaks leaks[CALL_FUNCTIONS_MAX] = {};

    twalk_r(state->objects, count_leak, leaks);
    for (int64_t i = 0; i < CALL_FUNCTIONS_MAX; i++) {
        ObjectType type = leaks[i].count ? signatures[i].makes : OBJECT_NONE;

        if (type)
            writer_add(state->writer, ROW(leaks, .function = i + 1, .count = leaks[i].count,
                                          .bytes = type == OBJECT_BUFFER ? leaks[i].bytes : 0,
                                          .type = object_type_names[type]));
    }
}
