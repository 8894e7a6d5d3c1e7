/* SPDX-License-Identifier: MIT */
/* The totals per minute of a capture's folded detail, as CSV or as an object a line. */
#pragma once

#include "agent/capture/capture.h"

int minutes_export(const Capture *capture, bool json, FILE *out, Reason *why);
