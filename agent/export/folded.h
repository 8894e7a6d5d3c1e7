/* SPDX-License-Identifier: MIT */
/* The `folded` format, which flame graph tools read: a line for each stack with its samples. */
#pragma once

#include "agent/capture/capture.h"

/* With @json, an object a line. */
int folded_write(const Capture *capture, bool json, FILE *out, Reason *why);
