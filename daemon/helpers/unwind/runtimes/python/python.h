/* SPDX-License-Identifier: MIT */
/* Puts the functions of a CPython program among the native calls of its stacks.
 *
 * Python's frames are a list on the heap, which comes copied with each stack (include/call-list.h).
 * One native call of the interpreter's loop runs several of them, and has a variable that the list
 * leads to. The address of that variable says where in the native stack those frames belong.
 *
 * The interpreter's other native calls are left out, so that their time counts for the Python
 * function that caused them. The collector remains, as one call. */
#pragma once

#include "daemon/helpers/unwind/core/walk.h"
#include "daemon/helpers/unwind/runtimes/python/codes.h"
#include "daemon/helpers/unwind/runtimes/python/routines.h"

typedef struct Python {
    const Module *module; /* the interpreter's file, once it is found */
    CallListPlan plan;    /* its root is 0 unless the interpreter can be read */
    PythonCodes codes;
    Routine collector;
    Routine loop; /* only a cut list needs it, so it is found late */
    bool loop_sought;
} Python;

/* Adds the calls of the list in @record, if it has one, to the finished @walk. weave.c */
void python_weave(Python *python, Walk *walk, const StackEvidence *record, size_t size);
