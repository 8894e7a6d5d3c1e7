/* SPDX-License-Identifier: MIT */
/* From a thread's registers and a copy of its stack to its calls, through ELF files, Windows files,
 * Java and generated code. */
#pragma once

#include "daemon/helpers/unwind/runtimes/jvm/jvm.h"
#include "include/evidence.h"

#define WALK_DEPTH_MAX 500

typedef struct Walk {
    Spot *spots[WALK_DEPTH_MAX]; /* the innermost first */
    size_t count;
    bool whole; /* it has reached the thread's start */
} Walk;

/* @size is that of the whole record. */
void walk_stack(Walk *walk, Space *space, Jvm *jvm, const StackEvidence *record, size_t size);
