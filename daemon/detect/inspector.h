/* SPDX-License-Identifier: MIT */
/* The daemon's end of a gfxmon-inspect process, which starts with the first question. For jobs. */
#pragma once

#include "daemon/common/reason.h"
#include "daemon/protocol/inspect.h"

typedef struct Inspector {
    uid_t uid;
    gid_t gid;
    pid_t pid; /* 0 while none runs */
    int socket;
} Inspector;

/* @memory is the question's second descriptor, or -1. The answer has been checked and escaped. */
int inspector_ask(Inspector *inspector, const Question *question, int file, int memory,
                  Answer *answer, Reason *why);
void inspector_stop(Inspector *inspector);
