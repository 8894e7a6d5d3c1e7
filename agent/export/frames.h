/* SPDX-License-Identifier: MIT */
/* The `frames` format: a row for each present. */
#pragma once

#include "agent/capture/capture.h"

/* CSV, or with @json an object a line. */
int frames_write(const Capture *capture, bool json, FILE *out, Reason *why);
