/* SPDX-License-Identifier: MIT */
#include "daemon/shims/marker.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"

#define WAIT_MAX_MS 600000

_Atomic bool marker_has_waited;
static _Atomic int64_t deadline_ns;
static _Atomic bool is_forked;

/*
 * The function is a nop, which Linux need not single-step. It is protected, so that calls from
 * within the shim come straight here.
 */
__asm__(".pushsection .text\n"
        ".globl gfxmon_mark, marker_code\n"
        ".protected gfxmon_mark\n"
        ".hidden marker_code\n"
        ".type gfxmon_mark, @function\n"
        "gfxmon_mark:\n"
        "marker_code:\n"
        ".cfi_startproc\n"
        "nop\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size gfxmon_mark, . - gfxmon_mark\n"
        ".popsection");

static bool is_locked(const char *path) {
    _cleanup_(closep) int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct flock lock = {F_RDLCK};

    return fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/*
 * A forked child has its parent's breakpoint, but no probe behind it. Discarding the page restores
 * the file's code.
 */
static void on_fork(void) {
    int error = errno;

    if (marker_is_probed())
        madvise((char *)&marker_code - (uintptr_t)&marker_code % PAGE_BYTES, PAGE_BYTES,
                MADV_DONTNEED);
    marker_has_waited = false;
    deadline_ns = 0;
    is_forked = true;
    errno = error;
}

void marker_init(void) {
    pthread_atfork(NULL, NULL, on_fork);
}

/* Maps the shim once more in a forked child, because a mapping is how a daemon notices a shim. */
static void map_again(void) {
    Dl_info self;

    if (!dladdr((const void *)&marker_code, &self))
        return;

    _cleanup_(closep) int fd = open(self.dli_fname, O_RDONLY | O_CLOEXEC);
    void *page = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    if (page != MAP_FAILED)
        munmap(page, PAGE_BYTES);
}

static int64_t read_wait_ns(void) {
    const char *beacon = secure_getenv(SHIM_LOCK_VARIABLE);
    long wait_ms = strtol(secure_getenv(SHIM_WAIT_VARIABLE) ?: "", NULL, 10);

    return beacon && beacon[0] && !is_locked(beacon)
               ? 0
               : MIN(MAX(wait_ms, 0), WAIT_MAX_MS) * NS_PER_MS;
}

void marker_wait(void) {
    int error = errno;

    if (atomic_exchange(&is_forked, false))
        map_again();
    atomic_compare_exchange_strong(&deadline_ns, &(int64_t){0},
                                   clock_ns(CLOCK_MONOTONIC) + read_wait_ns());
    while (!marker_is_probed() && clock_ns(CLOCK_MONOTONIC) < deadline_ns)
        usleep(500);

    /* The breakpoint appears a moment before the probe behind it works. */
    if (marker_is_probed())
        usleep(1000);
    gfxmon_mark(&(Annotation){ANNOTATION_HELLO}, NULL);
    marker_has_waited = true;
    errno = error;
}
