/* SPDX-License-Identifier: MIT */
/* The `mangohud` format: a row for each frame time of the window with most frames. */
#pragma once

#include "agent/capture/capture.h"

int mangohud_write(const Capture *capture, bool json, FILE *out, Reason *why);
