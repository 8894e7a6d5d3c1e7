/* SPDX-License-Identifier: MIT */
#include "daemon/attach/shadow-stack.h"

#include <cpuid.h>
#include <fcntl.h>
#include <string.h>

#include "daemon/common/macros.h"

#define FEATURES_KEY "x86_Thread_features:"

static bool cpu_has_shadow_stacks(void) {
    unsigned eax, ebx, ecx, edx;

    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && ecx & bit_SHSTK;
}

ShadowStack shadow_stack_read(int directory) {
    _cleanup_(closep) int fd = openat(directory, "status", O_RDONLY | O_CLOEXEC);
    _cleanup_(fclosep) FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    _cleanup_(freep) char *line = NULL;
    size_t size = 0;

    /* In doubt, assume a shadow stack, which is the answer that does no harm. */
    if (!file)
        return SHADOW_STACK_ON;
    TAKE_FD(fd);

    while (getline(&line, &size, file) > 0)
        if (strncmp(line, FEATURES_KEY, strlen(FEATURES_KEY)) == 0)
            return strstr(line, "shstk")     ? SHADOW_STACK_ON
                   : cpu_has_shadow_stacks() ? SHADOW_STACK_OFF
                                             : SHADOW_STACK_IMPOSSIBLE;
    return SHADOW_STACK_IMPOSSIBLE;
}
