/* SPDX-License-Identifier: MIT */
/*
 * Creates every OpenCL queue with profiling turned on, and answers the program's queries as if the
 * queue had been created as it asked.
 */
#include <pthread.h>
#include <search.h>
#include <string.h>

#include "daemon/common/macros.h"
#include "daemon/shims/opencl/layer.h"

#define PROPERTIES_MAX 32

/*
 * The properties that the program asked for. An entry stays until another queue reuses its handle.
 */
typedef struct Disguise {
    cl_command_queue queue;
    bool is_worn;
    size_t count;
    cl_queue_properties asked[PROPERTIES_MAX];
} Disguise;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *disguises;

static int compare(const void *a, const void *b) {
    return COMPARE((uintptr_t)((const Disguise *)a)->queue,
                   (uintptr_t)((const Disguise *)b)->queue);
}

static Disguise find_disguise(cl_command_queue queue) {
    Disguise disguise = {queue};

    pthread_mutex_lock(&lock);
    Disguise **found = tfind(&disguise, &disguises, compare);
    if (found)
        disguise = **found;
    pthread_mutex_unlock(&lock);
    return disguise;
}

/* Remembers and reports a new @queue. Takes ownership of @request, which may be NULL. */
static cl_command_queue adopt(cl_command_queue queue, cl_device_id device, Disguise *disguise) {
    char name[NAME_SIZE] = "";
    cl_device_type type = 0;
    cl_uint units = 0;

    if (queue && disguise) {
        disguise->queue = queue;
        pthread_mutex_lock(&lock);
        Disguise **place = tsearch(disguise, &disguises, compare);
        if (place)
            disguise = *place == disguise ? NULL : TAKE_AS(*place, disguise);
        pthread_mutex_unlock(&lock);
    }
    free(disguise);
    if (!queue)
        return NULL;

    next->clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof(name), name, NULL);
    next->clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof(type), &type, NULL);
    next->clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof(units), &units, NULL);
    gfxmon_mark(&(LayerReport){LAYER_QUEUE, .queue = {type & CL_DEVICE_TYPE_CPU, units}}, name);
    return queue;
}

static cl_command_queue create(cl_context context, cl_device_id device,
                               cl_command_queue_properties properties, cl_int *status) {
    Disguise *disguise = calloc(1, sizeof(*disguise));
    cl_command_queue queue = NULL;

    if (disguise && !(properties & CL_QUEUE_PROFILING_ENABLE) &&
        (queue = next->clCreateCommandQueue(context, device, properties | CL_QUEUE_PROFILING_ENABLE,
                                            status)))
        disguise->is_worn = true;
    return adopt(queue ?: next->clCreateCommandQueue(context, device, properties, status), device,
                 disguise);
}

/* Copies the properties with profiling added. Returns false if they have to stay as they are. */
static bool add_profiling(const cl_queue_properties *asked, cl_queue_properties *out,
                          size_t *count) {
    size_t length = 0, place = PROPERTIES_MAX;

    for (; asked && asked[length]; length += 2) {
        if (length + 5 > PROPERTIES_MAX)
            return false;
        out[length] = asked[length];
        out[length + 1] = asked[length + 1];
        place = asked[length] == CL_QUEUE_PROPERTIES ? length : place;
    }
    *count = asked ? length + 1 : 0;
    place = MIN(place, length);
    out[place] = CL_QUEUE_PROPERTIES;
    return !(TAKE_AS(out[place + 1], out[place + 1] | CL_QUEUE_PROFILING_ENABLE) &
             (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
}

static cl_command_queue create_with_properties(cl_context context, cl_device_id device,
                                               const cl_queue_properties *asked, cl_int *status) {
    cl_queue_properties changed[PROPERTIES_MAX] = {};
    Disguise *disguise = calloc(1, sizeof(*disguise));
    cl_command_queue queue = NULL;

    if (disguise && add_profiling(asked, changed, &disguise->count) &&
        (queue = next->clCreateCommandQueueWithProperties(context, device, changed, status))) {
        disguise->is_worn = true;
        if (asked)
            memcpy(disguise->asked, asked, disguise->count * sizeof(*asked));
    }
    return adopt(queue ?: next->clCreateCommandQueueWithProperties(context, device, asked, status),
                 device, disguise);
}

static cl_int get_info(cl_command_queue queue, cl_command_queue_info name, size_t size, void *value,
                       size_t *size_out) {
    Disguise disguise = find_disguise(queue);
    size_t asked_size = disguise.count * sizeof(*disguise.asked);

    if (!disguise.is_worn || name != CL_QUEUE_PROPERTIES_ARRAY) {
        cl_int result = next->clGetCommandQueueInfo(queue, name, size, value, size_out);

        if (disguise.is_worn && name == CL_QUEUE_PROPERTIES && value && result == CL_SUCCESS)
            *(cl_command_queue_properties *)value &= ~(cl_bitfield)CL_QUEUE_PROFILING_ENABLE;
        return result;
    }

    /* A driver before OpenCL 3 does not know this query, and the program must get its error. */
    cl_int result = next->clGetCommandQueueInfo(queue, name, 0, NULL, &(size_t){0});
    if (result != CL_SUCCESS || (value && size < asked_size))
        return result ?: CL_INVALID_VALUE;
    if (value)
        memcpy(value, disguise.asked, asked_size);
    if (size_out)
        *size_out = asked_size;
    return CL_SUCCESS;
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t size, void *value,
                                 size_t *size_out) {
    cl_command_queue queue = NULL;

    next->clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(queue), &queue, NULL);
    return find_disguise(queue).is_worn
               ? CL_PROFILING_INFO_NOT_AVAILABLE
               : next->clGetEventProfilingInfo(event, name, size, value, size_out);
}

void queues_install(cl_icd_dispatch *table) {
    table->clCreateCommandQueue = create;
    table->clCreateCommandQueueWithProperties = create_with_properties;
    table->clGetCommandQueueInfo = get_info;
    table->clGetEventProfilingInfo = get_profiling_info;
}
