/* SPDX-License-Identifier: MIT */
#include "daemon/common/names.h"

#include <string.h>

const char *via_name(Via via) {
    static const char *const names[] = {"", "auto", "attach", "run"};

    return names[via];
}

const char *api_name(Api api) {
    static const char *const names[API_COUNT] = {"glx", "egl", "vulkan"};

    return names[api];
}

void api_list(char out[API_LIST_SIZE], unsigned apis) {
    char *end = out;

    *end = '\0';
    for (Api api = 0; api < API_COUNT; api++)
        if (apis & (1U << api))
            end = stpcpy(stpcpy(end, end == out ? "" : ","), api_name(api));
}
