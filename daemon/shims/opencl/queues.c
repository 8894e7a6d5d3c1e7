/* SPDX-License-Identifier: MIT */
/*
 * Creates every OpenCL queue with profiling turned on, and answers the program's queries as if the
 * queue had been created as it asked.
 */
#include <search.h>
#include <string.h>

#include "daemon/common/macros.h"
#include "daemon/shims/opencl/layer.h"

#define PROPERTIES_MAX 32

/*
 * The properties that the program asked for. An entry stays until another queue reuses its handle.
 */
typedef struct QueueRequest {
    cl_command_queue queue;
    bool hides_profiling;
    size_t count;
    cl_queue_properties asked[PROPERTIES_MAX];
} QueueRequest;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *requests;

static int compare(const void *a, const void *b) {
    return COMPARE((uintptr_t)((const QueueRequest *)a)->queue,
                   (uintptr_t)((const QueueRequest *)b)->queue);
}

static QueueRequest find_request(cl_command_queue queue) {
    LOCK_SCOPE(&lock);
    QueueRequest request = {queue};
    QueueRequest **found = tfind(&request, &requests, compare);

    return found ? **found : request;
}

/* Remembers and reports a new @queue. Takes ownership of @request, which may be NULL. */
static cl_command_queue adopt(cl_command_queue queue, cl_device_id device, QueueRequest *request) {
    char name[NAME_SIZE] = "";
    cl_device_type type = 0;
    cl_uint units = 0;

    if (queue && request) {
        request->queue = queue;
        LOCK_SCOPE(&lock);
        QueueRequest **place = tsearch(request, &requests, compare);
        if (place)
            request = *place == request ? NULL : TAKE_AS(*place, request);
    }
    free(request);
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
    QueueRequest *request = calloc(1, sizeof(*request));
    cl_command_queue queue = NULL;

    if (request && !(properties & CL_QUEUE_PROFILING_ENABLE) &&
        (queue = next->clCreateCommandQueue(context, device, properties | CL_QUEUE_PROFILING_ENABLE,
                                            status)))
        request->hides_profiling = true;
    return adopt(queue ?: next->clCreateCommandQueue(context, device, properties, status), device,
                 request);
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
    QueueRequest *request = calloc(1, sizeof(*request));
    cl_command_queue queue = NULL;

    if (request && add_profiling(asked, changed, &request->count) &&
        (queue = next->clCreateCommandQueueWithProperties(context, device, changed, status))) {
        request->hides_profiling = true;
        if (asked)
            memcpy(request->asked, asked, request->count * sizeof(*asked));
    }
    return adopt(queue ?: next->clCreateCommandQueueWithProperties(context, device, asked, status),
                 device, request);
}

static cl_int get_info(cl_command_queue queue, cl_command_queue_info name, size_t size, void *value,
                       size_t *size_out) {
    QueueRequest request = find_request(queue);
    size_t asked_size = request.count * sizeof(*request.asked);

    if (!request.hides_profiling || name != CL_QUEUE_PROPERTIES_ARRAY) {
        cl_int result = next->clGetCommandQueueInfo(queue, name, size, value, size_out);

        if (request.hides_profiling && name == CL_QUEUE_PROPERTIES && value && result == CL_SUCCESS)
            *(cl_command_queue_properties *)value &= ~(cl_bitfield)CL_QUEUE_PROFILING_ENABLE;
        return result;
    }

    /* A driver before OpenCL 3 does not know this query, and the program must get its error. */
    cl_int result = next->clGetCommandQueueInfo(queue, name, 0, NULL, &(size_t){0});
    if (result != CL_SUCCESS || (value && size < asked_size))
        return result ?: CL_INVALID_VALUE;
    if (value)
        memcpy(value, request.asked, asked_size);
    if (size_out)
        *size_out = asked_size;
    return CL_SUCCESS;
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t size, void *value,
                                 size_t *size_out) {
    cl_command_queue queue = NULL;

    next->clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(queue), &queue, NULL);
    return find_request(queue).hides_profiling
               ? CL_PROFILING_INFO_NOT_AVAILABLE
               : next->clGetEventProfilingInfo(event, name, size, value, size_out);
}

void queues_install(cl_icd_dispatch *table) {
    table->clCreateCommandQueue = create;
    table->clCreateCommandQueueWithProperties = create_with_properties;
    table->clGetCommandQueueInfo = get_info;
    table->clGetEventProfilingInfo = get_profiling_info;
}
