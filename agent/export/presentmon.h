/* SPDX-License-Identifier: MIT */
/* The `presentmon` format: a row for each frame time of each window, in the order of time. */
#pragma once

#include "agent/capture/capture.h"

int presentmon_write(const Capture *capture, bool json, FILE *out, Reason *why);
