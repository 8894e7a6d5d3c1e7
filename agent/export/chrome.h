/* SPDX-License-Identifier: MIT */
/* The `chrome` format: all that has a time, as a trace for Perfetto and chrome://tracing. */
#pragma once

#include "agent/capture/capture.h"

int chrome_write(const Capture *capture, bool json, FILE *out, Reason *why);
