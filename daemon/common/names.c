/* SPDX-License-Identifier: MIT */
#include "daemon/common/names.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/common/macros.h"
#include "daemon/common/text.h"

const char *via_name(Via via) {
    static const char *const names[] = {"", "auto", "attach", "import", "run"};

    return names[via];
}

const char *api_name(Api api) {
    static const char *const names[API_COUNT] = {"glx", "egl",    "vulkan", "itt",
                                                 "jvm", "opencl", "cuda"};

    return names[api];
}

void api_list(char out[API_LIST_SIZE], unsigned apis) {
    char *end = out;

    *end = '\0';
    for (Api api = 0; api < API_COUNT; api++)
        if (apis & (1U << api))
            end = stpcpy(stpcpy(end, end == out ? "" : ","), api_name(api));
}

const char *work_words(char out[WORK_WORDS_SIZE], uint64_t frames, uint64_t launches) {
    int length = 0;

    if (frames || !launches)
        length = snprintf(out, WORK_WORDS_SIZE, "%" PRIu64 " frame%s", frames, PLURAL(frames));
    if (launches)
        snprintf(out + length, WORK_WORDS_SIZE - length, "%s%" PRIu64 " launch%s",
                 length ? " and " : "", launches, launches == 1 ? "" : "es");
    return out;
}

const char *const cause_names[CAUSE_COUNT] = {"unknown",    "cpu",     "lock",    "sleep", "io",
                                              "scheduling", "compile", "present", "gc"};

const char *const call_kind_names[CALL_KINDS] = {"",       "launch", "transfer", "enqueue",
                                                 "finish", "wait",   "build"};

const char *const direction_names[DIRECTIONS] = {"to-device", "from-device", "on-device",
                                                 "unknown"};

const char *const gpu_figure_names[GPU_FIGURE_COUNT] = {
    [FIGURE_LOAD] = "load_permille",
    [FIGURE_VIDEO_MEMORY] = "video_memory_bytes",
    [FIGURE_SYSTEM_MEMORY] = "system_memory_bytes",
    [FIGURE_DEVICE_LOAD] = "device_load_permille",
    [FIGURE_DEVICE_MEMORY] = "device_memory_bytes",
    [FIGURE_CLOCK] = "clock_mhz",
    [FIGURE_MEMORY_CLOCK] = "memory_clock_mhz",
    [FIGURE_POWER] = "power_mw",
    [FIGURE_TEMPERATURE] = "temperature_mc",
};

const char *const code_role_names[CODE_ROLES] = {"own",      "system",    "display", "driver",
                                                 "compiler", "generated", "cut"};

const char *const wait_kind_names[WAIT_KINDS] = {"",           "futex", "sleep", "poll",
                                                 "transfer",   "disk",  "fault", "other",
                                                 "compositor", "spin",  "clock", "yield"};

#define X(name, type, config) name,
const char *const counter_names[COUNTER_COUNT] = {COUNTERS(X)};
#undef X

int name_find(const char *const *names, int count, const char *name, int otherwise) {
    for (int i = 0; i < count; i++)
        if (strcasecmp(names[i], name) == 0)
            return i;
    return otherwise;
}

bool counters_parse(const char *text, unsigned *counters) {
    *counters = 0;
    while (*(text += strspn(text, ", "))) {
        size_t length = strcspn(text, ", ");
        char name[32];

        FORMAT(name, "%.*s", (int)length, text);
        text += length;

        int counter = name_find(counter_names, COUNTER_COUNT, name, -1);
        if (counter < 0 && strcasecmp(name, "all") != 0)
            return false;
        *counters |= counter < 0 ? (1U << COUNTER_COUNT) - 1 : 1U << counter;
    }
    return *counters;
}
