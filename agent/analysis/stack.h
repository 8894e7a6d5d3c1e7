/* SPDX-License-Identifier: MIT */
/* Reads a stack for what it says about its thread: which function to name, and whether the thread
 * is in a driver, a shader compiler or a runtime. */
#pragma once

#include "agent/capture/evidence.h"
#include "include/runtimes.h"

/* A function without a symbol has only its module and offset for a name. */
bool function_has_name(const CaptureEvidence *evidence, FunctionId function);

/* Tells whether any function on the stack has @role. */
bool stack_calls(const CaptureEvidence *evidence, StackId stack, CodeRole role);

/* Returns the innermost call in the program's own code, or NULL. */
const StackCall *stack_own_call(const CaptureEvidence *evidence, StackId stack);

/* Returns the call to name in a report. That is the innermost in the program's own code, preferably
 * not in a standard template, or else in a driver or a display library, or else the innermost of
 * all. An empty stack gives a call whose function is 0. */
const StackCall *stack_named_call(const CaptureEvidence *evidence, StackId stack);

/* Tells whether the program's own code has called into the graphics driver or a display library. */
bool stack_in_graphics(const CaptureEvidence *evidence, StackId stack);

/* Tells whether this is a thread of a translator or a driver that has called no other library but
 * the system's. If such a thread waits for a lock, it waits to be given work. */
bool stack_is_helper(const CaptureEvidence *evidence, StackId stack);

bool stack_compiles(const CaptureEvidence *evidence, StackId stack);

/* Tells whether a function of any runtime on the stack shows that the thread is doing @activity. */
bool stack_shows(const CaptureEvidence *evidence, StackId stack, RuntimeActivity activity);

/* Tells whether the stack reaches the start of its thread. */
bool stack_is_whole(const CaptureEvidence *evidence, StackId stack);
