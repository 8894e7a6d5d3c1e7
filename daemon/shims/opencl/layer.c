/* SPDX-License-Identifier: MIT */
#include "daemon/shims/opencl/layer.h"

#include <stdatomic.h>
#include <string.h>

#include "daemon/common/clock.h"

const cl_icd_dispatch *next;
static int64_t loaded_ns;

/*
 * Reports the first call, which no probe has seen: the loader maps the drivers only during that
 * call.
 */
static cl_int get_platform_ids(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    static _Atomic bool has_told;
    cl_int result = next->clGetPlatformIDs(room, platforms, count);

    if (!atomic_exchange(&has_told, true))
        gfxmon_mark(&(LayerReport){LAYER_FIRST_CALL,
                                   .first = {{room, (uintptr_t)platforms, (uintptr_t)count},
                                             (uint32_t)result,
                                             clock_ns(CLOCK_MONOTONIC) - loaded_ns}},
                    NULL);
    return result;
}

EXPORT cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_out) {
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;

    if (name != CL_LAYER_API_VERSION || (value && size < sizeof(version)))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, &version, sizeof(version));
    if (size_out)
        *size_out = sizeof(version);
    return CL_SUCCESS;
}

EXPORT cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                          const cl_icd_dispatch **table_out) {
    static cl_icd_dispatch table;

    if (count < sizeof(table) / sizeof(void *) || next)
        return CL_INVALID_VALUE;

    next = target;
    table = *target;
    marker_init();

    /* Without a daemon, the layer passes every call straight through. */
    if (marker_is_ready()) {
        table.clGetPlatformIDs = get_platform_ids;
        queues_install(&table);
        commands_install(&table);
    }
    loaded_ns = clock_ns(CLOCK_MONOTONIC);
    *count_out = sizeof(table) / sizeof(void *);
    *table_out = &table;
    return CL_SUCCESS;
}
