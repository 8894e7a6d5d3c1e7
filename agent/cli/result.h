/* SPDX-License-Identifier: MIT */
/* What becomes of a capture at the end of a command: its report, and its copy for -o. */
#pragma once

#include <limits.h>

#include "agent/analysis/summary.h"

/* Waits until its recorder has let go of @capture. */
void result_await(const char *capture);

typedef struct Loaded {
    Capture capture;
    Summary summary;
} Loaded;

/* Reads @part, or all if that is NULL, behind a progress bar. Clear @loaded even if it fails. */
int result_load(Loaded *loaded, const char *path, const Part *part, Reason *why);
void loaded_clear(Loaded *loaded);

int result_report(const char *path, const Part *part, bool json, FILE *out, Reason *why);

/* The file that -o names. An empty path means that there was no -o, and the rest does nothing. */
typedef struct Output {
    char path[PATH_MAX];
} Output;

/* Checks, before anything is recorded, that @name, which may be NULL, can be written. */
int output_prepare(Output *output, const char *name, Reason *why);

/* Replaces the file with a copy of @capture, or with a link to it while it is still recorded. */
int output_copy(const Output *output, const char *capture, Reason *why);
int output_link(const Output *output, const char *capture, Reason *why);
