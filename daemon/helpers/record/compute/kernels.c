/* SPDX-License-Identifier: MIT */
/* Tracks programs and their builds, and works out which kernel a launch runs and what it is
 * called. */
#include <inttypes.h>
#include <libiberty/demangle.h>
#include <search.h>
#include <string.h>

#include "daemon/common/hash.h"
#include "daemon/common/text.h"
#include "daemon/helpers/record/compute/state.h"

#define KERNELS_MAX 16384
#define MANGLED_BYTES_MAX 8192

/* A program whose build was not seen is identified by PoCL's serial number or by its handle. These
 * bits keep the two apart. */
#define BY_SERIAL (UINT64_C(1) << 62)
#define BY_HANDLE (UINT64_C(2) << 62)

/* The hash has 53 bits, so that it stays below COUNT_CEILING. */
static uint64_t hash_text(uint64_t seed, const char *text) {
    uint64_t hash = hash_add(HASH_START ^ seed, text, strlen(text));

    return (hash ^ hash >> 53) % COUNT_CEILING;
}

static int compare_kernels(const void *left, const void *right) {
    const Kernel *a = left, *b = right;

    return COMPARE(a->build.identity, b->build.identity) ?: COMPARE(a->api, b->api) ?: strcmp(a->name, b->name);
}

static Kernel *get_kernel(ComputeState *state, Api api, Build build, const char *name) {
    Kernel key = {api, build, (char *)name};

    if (state->kernel_count >= KERNELS_MAX && !tfind(&key, &state->kernels, compare_kernels))
        key = (Kernel){api, .name = "[other kernels]"};

    Kernel **found = tfind(&key, &state->kernels, compare_kernels);
    if (found)
        return *found;

    size_t size = strlen(key.name) + 1;
    Kernel *kernel = malloc(sizeof(*kernel) + size);
    if (!kernel)
        return NULL;
    *kernel = key;
    kernel->name = memcpy(kernel + 1, key.name, size);
    state->kernel_count++;
    if (!tsearch(kernel, &state->kernels, compare_kernels))
        free(TAKE(kernel));
    return kernel;
}

static Kernel *new_unnamed(ComputeState *state, Api api, Build build, const char *what) {
    char name[64];

    FORMAT(name, "[%s %" PRId64 "]", what, ++state->unnamed_count);
    return get_kernel(state, api, build, name);
}

static Build find_build(const ComputeState *state, Api api, uint64_t program, uint64_t otherwise) {
    const Object *object = object_find(state, api, SPACE_OBJECTS, program);

    return object && object->build.identity ? object->build : (Build){otherwise};
}

void kernels_follow_build(ComputeState *state, const ApiCall *call, Object *made) {
    Api api = call_get_api(call);
    bool failed = call_has_failed(call);
    const char *options = api == API_OPENCL ? call->data.bytes ?: "" : "";
    char result[CALL_RESULT_SIZE];
    Build build = {};

    Object *program =
        made
            ?: call_has(call, MEANS_PROGRAM)
               ? object_get(state, api, SPACE_OBJECTS, call_argument(call, MEANS_PROGRAM))
               : object_new(state, api, SPACE_OBJECTS, failed ? 0 : call_product(call));
    int64_t source = program ? program->source : 0;

    if (state->profile) {
        _cleanup_(freep) char *escaped = text_escape_copy(options);

        build.program = ++state->program_count;
        build.identity = source ? hash_text(source, options) : (uint64_t)build.program;
        call_write_result(call, result);
        writer_add(state->writer, ROW(programs, .id = build.program, .source = source,
                                      .build_ns = call->end_ns ? call->end_ns - call->start_ns : 0,
                                      .api = api_name(api), .options = escaped, .result = result));
    }

    /* Linking one program alone leaves its kernels as they were compiled. */
    const uint64_t *input = call_fetched(call, MEANS_INPUTS);
    Build compiled = input && call_argument(call, MEANS_INPUT_COUNT) == 1
                         ? find_build(state, api, *input, 0)
                         : (Build){};
    if (program)
        program->build = compiled.identity ? compiled : build;
}

static void follow_naming(ComputeState *state, const ApiCall *call, Object *made) {
    Api api = call_get_api(call);
    uint64_t program = call_argument(call, MEANS_PROGRAM);
    const Object *original =
        object_find(state, api, SPACE_OBJECTS, call_argument(call, MEANS_KERNEL));
    Kernel *kernel = original ? original->kernel : NULL;

    if (call->data.bytes && call_product(call))
        kernel = get_kernel(state, api, find_build(state, api, program, BY_HANDLE | program),
                            call->data.bytes);
    if (made || (made = object_new(state, api, SPACE_OBJECTS, call_product(call))))
        made->kernel = kernel;
}

static void write_name(char *out, size_t size, const char *raw, int options) {
    _cleanup_(freep) char *plain =
        strlen(raw) < MANGLED_BYTES_MAX ? cplus_demangle_v3(raw, options) : NULL;

    text_escape(out, size, plain ?: raw);
}

/* A graph is named after the kernels that were captured into it. */
static void follow_capture(ComputeState *state, const ApiCall *call) {
    Queue *queue = call->queue;
    Verb verb = call_get_verb(call);
    char name[sizeof(queue->captured_names) + 32];
    const Kernel *kernel;
    Object *graph;

    if (verb == VERB_GRAPH_BEGIN) {
        queue->is_capturing = true;
        queue->captured = 0;
        queue->captured_names[0] = '\0';
    } else if (verb == VERB_LAUNCH && queue->is_capturing &&
               (kernel = kernels_identify(state, call))) {
        write_name(name, sizeof(name), kernel->name, 0);
        queue->captured++;
        if (!strstr(queue->captured_names, name))
            text_list_add(queue->captured_names, sizeof(queue->captured_names), "%s", name);
    } else if (verb == VERB_GRAPH_END && TAKE_AS(queue->is_capturing, false) &&
               (graph = object_new(state, API_CUDA, SPACE_OBJECTS, call_product(call))) &&
               queue->captured) {
        FORMAT(name, "[graph of %u: %s]", queue->captured, queue->captured_names);
        graph->kernel = get_kernel(state, API_CUDA, (Build){}, name);
    }
}

void kernels_follow(ComputeState *state, const ApiCall *call, Object *made) {
    if (call_get_verb(call) == VERB_NAME)
        follow_naming(state, call, made);
    else if (call->queue && call_get_api(call) == API_CUDA)
        follow_capture(state, call);

    if (call->signature->plan.data_kind != DATA_STRINGS || !call->data.bytes || !made)
        return;

    /* The NULs are removed, because a program may count the one at the end of a string in its
     * length. */
    char *end = call->data.bytes;
    FOREACH_ARRAY (byte, call->data.bytes, call->data.size)
        if (*byte)
            *end++ = *byte;
    *end = '\0';
    made->source = (int64_t)hash_text(0, call->data.bytes);
    writer_add(state->writer, ROW(sources, .id = made->source, .text = call->data.bytes));
}

Kernel *kernels_identify(ComputeState *state, const ApiCall *call) {
    Api api = call_get_api(call);
    uint64_t handle = call_argument(call, MEANS_KERNEL), program = call->layer.command.program;
    const PoclKernel *pocl = (const void *)call_fetched(call, MEANS_KERNEL);
    Object *object = object_find(state, api, SPACE_OBJECTS, handle);

    /* If a kernel's creation was not seen, its handle may have been reused since its last
     * launch. */
    if (object && object->kernel && (object->references || !call->data.bytes))
        return object->kernel;
    if (call->data.bytes && pocl && pocl->program)
        return get_kernel(state, api,
                          find_build(state, api, pocl->program, BY_SERIAL | pocl->program_serial),
                          call->data.bytes);
    if (call->data.bytes)
        return get_kernel(state, api, find_build(state, api, program, BY_HANDLE | program),
                          call->data.bytes);

    if (!object && !(object = object_get(state, api, SPACE_OBJECTS, handle)))
        return get_kernel(state, api, (Build){}, "[other kernels]");
    state->has_unnamed |= call_get_verb(call) == VERB_LAUNCH;
    return object->kernel = new_unnamed(state, api, object->build,
                                        api == API_VULKAN                    ? "pipeline"
                                        : call_get_verb(call) == VERB_LAUNCH ? "kernel"
                                                                             : "graph");
}

void kernels_count(ComputeState *state, Kernel *kernel, int64_t launches, int64_t time_ns) {
    if (!kernel->id) {
        kernel->id = ++state->launched_count;
        kernel->next_launched = TAKE_AS(state->launched, kernel);
    }
    capped_add(&kernel->launches, launches);
    capped_add(&state->launches[kernel->api], launches);
    kernel->changed = true;
    state->first_launch_ns = state->first_launch_ns ?: time_ns;
}

void kernels_write(ComputeState *state) {
    char name[ROW_TEXT_SIZE];

    for (Kernel *kernel = state->launched; kernel; kernel = kernel->next_launched) {
        if (!TAKE_AS(kernel->changed, false))
            continue;
        write_name(name, sizeof(name), kernel->name, DMGL_PARAMS | DMGL_RET_DROP);
        writer_add(state->writer,
                   ROW(kernels, .id = kernel->id, .program = kernel->build.program,
                       .launches = kernel->launches, .group_multiple = kernel->group_multiple,
                       .name = name, .api = api_name(kernel->api)));
    }
}
