/* SPDX-License-Identifier: MIT */
/* Between the daemon and gfxmon-digest, over a packet socket: one request, and one answer. */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "daemon/common/cause.h"
#include "daemon/common/reason.h"
#include "daemon/common/sandbox.h"

#define DIGEST_PROGRAM "gfxmon-digest"
#define DIGEST_FD_SOCKET HELPER_FD_FIRST

/* How far a capture's stutters have been counted. It begins as zeros. */
typedef struct StutterCount {
    uint64_t stutters[CAUSE_COUNT];
    int64_t until_ns; /* those that ended before this */
    double resume_s;  /* where in the capture the next reading begins */
} StutterCount;

typedef struct DigestRequest {
    char path[PATH_MAX];
    bool is_final; /* the capture is finished, and its run goes into the history */
    StutterCount count;
} DigestRequest;

typedef struct DigestAnswer {
    StutterCount count; /* also after a failure */
    uint64_t cpu_us;    /* that this took */
    Reason failure;
} DigestAnswer;
