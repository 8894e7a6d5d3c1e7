/* SPDX-License-Identifier: MIT */
/* Making a capture of one process of a log that is settled. */
#pragma once

#include "agent/import/log.h"

/* @process is the first of its chains. The id that this gives stands for what was measured, so it
 * is the same however the file was named or saved. */
void convert_describe(CaptureInfo *info, const FrameLog *log, const LoggedChain *process);

/* Writes the capture to the file @path, in place of what is there. @omission tells of processes
 * that get no capture, or is NULL. */
int convert_write(const char *path, const CaptureInfo *info, const FrameLog *log,
                  const LoggedChain *process, const char *omission, Progress *progress,
                  Reason *why);
