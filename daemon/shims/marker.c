/* SPDX-License-Identifier: MIT */
#include "daemon/shims/marker.h"

#include <fcntl.h>

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"
#include "include/itt.h"

#define WAIT_MAX_MS 600000

/* The kernel need not step over a nop. Calls from within the shim come straight here. */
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

void marker_await_probe(void) {
    const char *beacon = secure_getenv(ITT_BEACON_VARIABLE);
    bool is_run = !beacon || !beacon[0];
    long wait_ms = strtol(secure_getenv(ITT_WAIT_VARIABLE) ?: "", NULL, 10);
    int64_t end_ns = clock_ns(CLOCK_MONOTONIC) + MIN(MAX(wait_ms, 0), WAIT_MAX_MS) * NS_PER_MS;

    if (is_run || is_locked(beacon))
        while (!marker_is_probed() && clock_ns(CLOCK_MONOTONIC) < end_ns)
            usleep(500);

    /* The breakpoint is there a moment before the probe works, and a run's sampling starts later.
     */
    if (marker_is_probed())
        usleep(is_run ? 40000 : 1000);
    gfxmon_mark(&(Mark){MARK_HELLO});
}
