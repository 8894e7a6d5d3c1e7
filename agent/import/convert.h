/* SPDX-License-Identifier: MIT */
/* Turns the frames of one process in an aligned log into a capture. */
#pragma once

#include "agent/import/log.h"

/* @process is the first swap chain of the process. The capture's id is a hash of what was measured,
 * so it is the same however the file was named or saved. */
void convert_describe(CaptureInfo *info, const FrameLog *log, const LoggedChain *process);

/* Writes the capture to the new file @path. @omission, unless it is NULL, is a note about processes
 * in the log that get no capture. */
int convert_write(const char *path, const CaptureInfo *info, const FrameLog *log,
                  const LoggedChain *process, const char *omission, Progress *progress,
                  Reason *why);
