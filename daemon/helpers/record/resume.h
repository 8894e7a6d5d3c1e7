/* SPDX-License-Identifier: MIT */
/* A capture that follows one which a restart of the daemon has ended. */
#pragma once

#include "daemon/common/capture-info.h"

/* Moves the start of @info back to the last that its earlier capture in @directory has. False if
 * there is none, as when that was too short to keep. */
bool resume_move_start(CaptureInfo *info, const char *directory);
