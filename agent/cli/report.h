/* SPDX-License-Identifier: MIT */
/* What becomes of a capture at the end of a command: its report. */
#pragma once

#include "agent/analysis/summary.h"

typedef struct LoadedCapture {
    Capture capture;
    Summary summary;
} LoadedCapture;

/* Reads @part, or all if that is NULL, behind a progress bar. Clear @loaded even if it fails. */
int load_capture(LoadedCapture *loaded, const char *path, const Part *part, Reason *why);
void loaded_clear(LoadedCapture *loaded);

int print_report(const char *path, const Part *part, bool json, FILE *out, Reason *why);
