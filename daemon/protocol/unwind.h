/* SPDX-License-Identifier: MIT */
/* The protocol from the daemon to gfxmon-unwind, over a packet socket. The daemon sends one
 * UnwinderStart, and then a CodeNews for each change to the process's code mappings. When the
 * socket closes, the unwinder empties its ring and ends.
 *
 * The unwinder sends at most one packet back: a CallListPlan, if it finds an interpreter. */
#pragma once

#include "daemon/common/process.h"
#include "daemon/common/sandbox.h"

#include <stdint.h>

#define UNWINDER_PROGRAM "gfxmon-unwind"

enum {
    UNWINDER_FD_SOCKET = HELPER_FD_FIRST,
    UNWINDER_FD_RING,
    UNWINDER_FD_ROWS,   /* for sending rows to the recorder */
    UNWINDER_FD_MEMORY, /* /proc/PID/mem */
    UNWINDER_FD_TMP,    /* the process's /tmp, with O_PATH, or /dev/null */

    /* These are files of the process in /proc, or /dev/null. The last two have O_PATH. */
    UNWINDER_FD_CMDLINE,
    UNWINDER_FD_ENVIRONMENT,
    UNWINDER_FD_ROOT,
    UNWINDER_FD_CWD,

    /* The process's mount namespace is only held. Its mounts would otherwise end with the process,
     * which would take away its own files and lay open those that the mounts hide. */
    UNWINDER_FD_MOUNTS,
};

typedef struct UnwinderStart {
    pid_t own_pid; /* the process's pid in its own namespace */
    bool profile;
    unsigned counters,
        available; /* a bit for each counter that was asked for, and each that works */
} UnwinderStart;

/* A CodeNews describes one mapping. The file's descriptor comes with it, if the daemon could open
 * that. */
typedef struct CodeNews {
    uint64_t start, end, offset, inode;
    int64_t since_ns; /* 0 means for as long as the process has been watched */
    bool is_program;
    bool is_header; /* it maps a file's start, which in a Windows file says how far the code goes */
    bool
        is_copy; /* it may hold a copy of the code at this offset from the file's start in memory */
    char path[PROCESS_PATH_SIZE]; /* the path, not escaped; "[vdso]"; or empty for generated code */
} CodeNews;
