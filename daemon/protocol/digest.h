/* SPDX-License-Identifier: MIT */
/*
 * The protocol between the daemon and gfxmon-digest: one request and one answer, over a packet
 * socket.
 */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "daemon/common/names.h"
#include "daemon/common/reason.h"
#include "daemon/common/sandbox.h"

#define DIGEST_PROGRAM "gfxmon-digest"
#define DIGEST_FD_SOCKET HELPER_FD_FIRST

/* The stutters counted so far in one capture. A count starts as all zeros. */
typedef struct StutterCount {
    uint64_t stutters[CAUSE_COUNT];
    int64_t until_ns; /* stutters that ended before this time have been counted */
    double resume_s;  /* where in the capture the next reading begins */
} StutterCount;

typedef struct DigestRequest {
    char path[PATH_MAX];
    bool is_final; /* the capture is finished, and its run goes into the history */
    StutterCount count;
} DigestRequest;

typedef struct DigestAnswer {
    StutterCount count; /* valid even after a failure */
    uint64_t cpu_us;    /* the CPU time that the digest took */
    Reason failure;
} DigestAnswer;
