/* SPDX-License-Identifier: MIT */
#include "daemon/apis/calls.h"

#include <string.h>

#include "daemon/common/macros.h"

static const CallTable *locate(size_t *number) {
    static const CallTable *const tables[] = {&vulkan_calls, &opencl_calls, &pocl_calls,
                                              &layer_calls, &cuda_calls};

    FOREACH_ARRAY (table, tables, COUNT_OF(tables)) {
        if (*number < (*table)->count)
            return *table;
        *number -= (*table)->count;
    }
    return NULL;
}

const CallTable *call_table(size_t number) {
    return locate(&number);
}

const ComputeFunction *call_at(size_t number) {
    const CallTable *table = locate(&number);

    return table ? &table->functions[number] : NULL;
}

Api call_api(size_t number) {
    return ffs((int)library_apis(call_table(number)->library)) - 1;
}

bool call_is_internal(size_t number) {
    return call_table(number)->library & (LIBRARY_POCL | LIBRARY_OPENCL_LAYER);
}

/* OpenCL hands out a kernel as a return value, so without a return probe its name is of no use. */
bool call_is_watched(size_t number) {
    Verb verb = call_at(number)->verb;

    return number < VULKAN_CALLS ||
           (verb >= VERB_BEGIN && (verb != VERB_NAME || call_api(number) != API_OPENCL));
}
