/* SPDX-License-Identifier: MIT */
/*
 * The daemon's end of a gfxmon-inspect process. The process starts with the first question, and
 * runs as the given user. Asking blocks, so it must be done in a job.
 */
#pragma once

#include "daemon/common/reason.h"
#include "daemon/protocol/inspect.h"

typedef struct Inspector {
    uid_t uid;
    gid_t gid;
    pid_t pid; /* 0 while no process runs */
    int socket;
} Inspector;

/*
 * Sends @question with the descriptors @file and @memory, of which the second may be -1. The answer
 * has been checked and escaped when this returns.
 */
int inspector_ask(Inspector *inspector, const Question *question, int file, int memory,
                  Answer *answer, Reason *why);
void inspector_stop(Inspector *inspector);
