/* SPDX-License-Identifier: MIT */
/*
 * Finds the function pointers that a loader has handed out, by following the loader's own data in
 * the memory of the running process. The process runs on meanwhile, so any read may fail or be
 * stale.
 */
#pragma once

#include "daemon/common/binary/image.h"
#include "daemon/protocol/inspect.h"

/* @image is the loader's file, and @memory the process's /proc/PID/mem. */
void pointers_find(const Image *image, int memory, const Question *question, Sites *sites);
