/* SPDX-License-Identifier: MIT */
/* What a recorder does with the other captures in its user's directory: it deletes the oldest to
 * stay within the limits, and after a restart it looks up where the previous one ended. */
#pragma once

#include "daemon/protocol/record.h"

/* Deletes captures that are too old or take too much room, unless they are pinned, named or being
 * recorded, and adds their number to @deleted. Fails with DISK_LIMIT if that makes no room. */
int directory_make_room(const RecorderStart *start, uint32_t *deleted, Reason *why);

/* Moves the start of @info back to the last moment in the capture that it continues. Returns false
 * if there is no such capture, for example because it was too short to keep. */
bool directory_resume(CaptureInfo *info, const char *directory);
