/* SPDX-License-Identifier: MIT */
/* Finds out which language's code a stack runs, and whether a capture lacks that code's names. */
#pragma once

#include "agent/capture/capture.h"
#include "daemon/common/script-runtimes.h"

/* Tells whether @function stands for script code that has no name. */
bool function_is_unnamed_script(const CaptureEvidence *evidence, FunctionId function);

/* Returns the runtime of the innermost script on @stack, or else one that the program had, or else
 * SCRIPT_KINDS. Java is none of them, so a stack in the Java VM gives SCRIPT_KINDS too. */
ScriptKind script_of_stack(const Capture *capture, StackId stack);

/* If most samples in some runtime's code have no name, this says in @note how to get the names, and
 * returns true. Of several such runtimes it takes the one with the most. */
bool scripts_note_unnamed(const Capture *capture, Reason *note);
