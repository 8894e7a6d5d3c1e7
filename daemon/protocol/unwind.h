/* SPDX-License-Identifier: MIT */
/* From the daemon to gfxmon-unwind, over a packet socket: one UnwinderStart, then a CodeNews for
 * each change of the process's code. When the socket closes, it empties its ring and ends. */
#pragma once

#include "daemon/common/process.h"
#include "daemon/common/sandbox.h"

#include <stdint.h>

#define UNWINDER_PROGRAM "gfxmon-unwind"

enum {
    UNWINDER_FD_SOCKET = HELPER_FD_FIRST,
    UNWINDER_FD_RING,
    UNWINDER_FD_ROWS,   /* to the recorder */
    UNWINDER_FD_MEMORY, /* /proc/PID/mem */
    UNWINDER_FD_TMP,    /* the process's /tmp, with O_PATH, or /dev/null */
};

typedef struct UnwinderStart {
    pid_t own_pid; /* as the process knows it */
    bool profile;
    unsigned counters, available; /* bit sets: those asked for, and those that count */
} UnwinderStart;

/* It comes with the file's descriptor, if the daemon could open that. */
typedef struct CodeNews {
    uint64_t start, end, offset, inode;
    int64_t since_ns; /* or 0 for "as long as it was watched" */
    bool is_program;
    bool is_header;               /* of a Windows file, which says how far its code reaches */
    char path[PROCESS_PATH_SIZE]; /* not escaped; "[vdso]"; or empty for code that is no file */
} CodeNews;
