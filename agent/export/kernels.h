/* SPDX-License-Identifier: MIT */
/* Every launch, as CSV or as a JSON object a line. Of auto-detect's captures, every kernel. */
#pragma once

#include "agent/capture/capture.h"

int kernels_export(const Capture *capture, bool json, FILE *out, Reason *why);
