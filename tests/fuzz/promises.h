/* SPDX-License-Identifier: MIT */
/* Checks what agent/capture/capture.h promises about any capture that has been read. */
#pragma once

#include <stdint.h>

/* The recorder's headers cannot be included with the reader's. */
struct Capture;

void require_sound_capture(const struct Capture *capture);

/* Reads the capture at @path and checks it. Returns its number of frames, or -1 if it is
 * refused. */
int64_t require_sound_file(const char *path);
