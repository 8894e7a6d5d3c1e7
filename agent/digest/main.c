/* SPDX-License-Identifier: MIT */
/* gfxmon-digest reads one capture for the daemon, as the user whose capture it is. It counts the
 * stutters for the metrics, and puts a finished run into that user's history. */
#include <libgen.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "agent/digest/stutters.h"
#include "agent/history/history.h"
#include "agent/history/store.h"
#include "daemon/common/clock.h"

#define MEMORY_MIB 2048

/* The helper yields to the watched programs, but not so much that it would hold the history's lock
 * for long. */
#define NICE 10

/* SQLite needs most of these calls. readdir() needs getdents64, and qsort() needs sysinfo. */
static const int digest_syscalls[] = {
    SYS_access,    SYS_fchmod,  SYS_fchown, SYS_fdatasync,  SYS_flock,    SYS_fsync,
    SYS_ftruncate, SYS_geteuid, SYS_lstat,  SYS_openat,     SYS_pwrite64, SYS_readlink,
    SYS_stat,      SYS_sysinfo, SYS_unlink, SYS_getdents64,
};

static int conclude(const char *path, StutterCount *count, Reason *why) {
    _cleanup_(freep) RunDigest *digest = malloc(sizeof(*digest));
    char directory[PATH_MAX];

    if (!digest)
        return reason_out_of_memory(why);
    if (digest_read(digest, path, NULL, NULL, NULL, why) < 0)
        return -ECANCELED;
    stutters_settle(count, digest->record.stutters);

    /* A recorder that the daemon has given up on may still be writing. */
    COPY_STRING(directory, path);
    const char *place = dirname(directory);
    if (!digest->head.recording && history_store_add(place, &digest->record, why) < 0)
        return -ECANCELED;

    /* A daemon that stops does not have its last captures read, so they are added here. */
    history_catch_up(place);
    return 0;
}

int main(int argc, char **argv) {
    DigestRequest request;
    DigestAnswer answer = {};
    Reason why;

    text_init();
    setpriority(PRIO_PROCESS, 0, NICE);
    sandbox_enter(argc, argv, MEMORY_MIB, digest_syscalls, COUNT_OF(digest_syscalls));
    if (recv(DIGEST_FD_SOCKET, &request, sizeof(request), 0) != sizeof(request))
        _exit(EXIT_FAILURE);

    answer.count = request.count;
    int r = request.is_final ? conclude(request.path, &answer.count, &why)
                             : stutters_count_new(&answer.count, request.path, &why);

    /* The user may delete a capture at any time, which is not a failure. */
    if (r < 0 && (access(request.path, F_OK) == 0 || errno != ENOENT))
        answer.failure = why;
    answer.cpu_us = clock_ns(CLOCK_PROCESS_CPUTIME_ID) / NS_PER_US;
    send(DIGEST_FD_SOCKET, &answer, sizeof(answer), MSG_NOSIGNAL);

    /* Exit handlers, such as a sanitizer's, would need more than the sandbox allows. */
    _exit(EXIT_SUCCESS);
}
