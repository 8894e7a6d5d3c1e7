/* SPDX-License-Identifier: MIT */
/* Looks a module's addresses up in one debug file. The file may come from anyone, so it is parsed
 * by a child process that can only read files, within limits of time and memory. */
#pragma once

#include "agent/symbolize/debug-files.h"
#include "agent/symbolize/tree.h"

/* Fills in the calls of those locations for which @file knows more than is known. @shared is the
 * dwz file that it needs, or NULL. Returns how many of the locations it knows. Sets @why if the
 * file or a part of it cannot be read. */
size_t lookup_run(TreeModule *module, const DebugFile *file, const DebugFile *shared, Reason *why);
