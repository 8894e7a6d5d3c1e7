/* SPDX-License-Identifier: MIT */
/* Tells the reader that a capture has addresses where `gfxmon symbolize` could put names. */
#pragma once

#include "agent/capture/capture.h"

/* Returns a module that has only addresses for functions, preferably one of the program's own, or
 * NULL. @is_own is set if it is the program's own, and matters to the report. */
const char *unnamed_find_module(const CaptureEvidence *evidence, bool *is_own);

/* Writes a line after an empty one, if the program's own code has only addresses. */
void unnamed_write_hint(const Capture *capture, FILE *out);
