/* SPDX-License-Identifier: MIT */
/* What a stack says of its thread. */
#pragma once

#include "agent/capture/evidence.h"
#include "include/runtimes.h"

/* The innermost call in the program's own code, or NULL. */
const StackCall *stack_own_call(const CaptureEvidence *evidence, StackId stack);

/* Likewise, but a standard template only if there is no other; or else the innermost of all. With
 * no stack, it is the call whose function is 0. */
const StackCall *stack_named_call(const CaptureEvidence *evidence, StackId stack);

/* Below the program's own code it is in the graphics driver, or talks to the display. */
bool stack_in_graphics(const CaptureEvidence *evidence, StackId stack);

bool stack_compiles(const CaptureEvidence *evidence, StackId stack);

/* Tells whether a function of any runtime on the stack shows that the thread is doing @activity. */
bool stack_shows(const CaptureEvidence *evidence, StackId stack, RuntimeActivity activity);

/* It reaches its thread's start. */
bool stack_is_whole(const CaptureEvidence *evidence, StackId stack);
