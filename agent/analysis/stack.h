/* SPDX-License-Identifier: MIT */
/* What a stack says of its thread. */
#pragma once

#include "agent/capture/evidence.h"

/* The innermost call in the program's own code, or NULL. */
const StackCall *stack_own_call(const CaptureEvidence *evidence, StackId stack);

/* Likewise, but a standard template only if there is no other; or else the innermost of all. With
 * no stack, it is the call whose function is 0. */
const StackCall *stack_named_call(const CaptureEvidence *evidence, StackId stack);

/* Below the program's own code it is in the graphics driver, or talks to the display. */
bool stack_in_graphics(const CaptureEvidence *evidence, StackId stack);

bool stack_compiles(const CaptureEvidence *evidence, StackId stack);

/* Wine may do that by reading from its server. */
bool stack_awaits_windows_object(const CaptureEvidence *evidence, StackId stack);

/* The Java VM holds it, at a safepoint or for some work of its own. */
bool stack_awaits_java_vm(const CaptureEvidence *evidence, StackId stack);

/* It does the work of a Java VM's collection pause. */
bool stack_collects(const CaptureEvidence *evidence, StackId stack);

/* It reaches its thread's start. */
bool stack_is_whole(const CaptureEvidence *evidence, StackId stack);
