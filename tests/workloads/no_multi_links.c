/* SPDX-License-Identifier: MIT */
/* Preloaded into gfxmond, this refuses multi links and lacks the system call of return probes, as
 * Linux 6.1 does. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/bpf.h>
#include <stdarg.h>
#include <sys/syscall.h>

#include "daemon/attach/bpf.h"
#include "daemon/attach/hazards.h"

long syscall(long number, ...) {
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    void *arguments[6];
    va_list list;

    va_start(list, number);
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        arguments[i] = va_arg(list, void *);
    va_end(list);

    const union bpf_attr *attributes = arguments[1];
    if (number == SYS_bpf && (int)(long)arguments[0] == BPF_LINK_CREATE &&
        attributes->link_create.attach_type == ATTACH_TYPE_UPROBE_MULTI) {
        errno = EINVAL;
        return -1;
    }
    if (number == SYS_URETPROBE) {
        errno = ENOSYS;
        return -1;
    }
    return real(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                arguments[5]);
}
