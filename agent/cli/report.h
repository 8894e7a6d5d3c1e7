/* SPDX-License-Identifier: MIT */
/* Reads a capture behind a progress bar and prints its report. run, attach and hotspots share this
 * with the command report. */
#pragma once

#include "agent/analysis/summary.h"

typedef struct LoadedCapture {
    Capture capture;
    Summary summary;
} LoadedCapture;

/* Reads @part, or the whole capture if @part is NULL. Call loaded_clear() even if this fails. */
int load_capture(LoadedCapture *loaded, const char *path, const Part *part, Reason *why);
void loaded_clear(LoadedCapture *loaded);

int print_report(const char *path, const Part *part, bool json, FILE *out, Reason *why);
