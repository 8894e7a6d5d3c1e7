/* SPDX-License-Identifier: MIT */
/* What agent/capture/capture.h promises of any capture that it has read. */
#pragma once

#include <stdint.h>

/* The recorder's headers cannot be included with the reader's. */
struct Capture;

void require_sound_capture(const struct Capture *capture);

/* Reads the capture at @path for that. Gives its number of frames, or -1 if it is refused. */
int64_t require_sound_file(const char *path);
