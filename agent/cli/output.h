/* SPDX-License-Identifier: MIT */
/* The copy of a capture that -o asks of `run` and `attach`. */
#pragma once

#include <limits.h>

#include "daemon/common/reason.h"

/* An empty path means that there was no -o, and the functions then do nothing. */
typedef struct Output {
    char path[PATH_MAX];
    int stream; /* if it is a pipe or a device; or -1 */
} Output;

#define OUTPUT_INIT \
    { .stream = -1 }

/* Checks, before anything is recorded, that @name, which may be NULL, can and may be written. */
int output_prepare(Output *output, const char *name, Reason *why);
void output_clear(Output *output);

/* Replaces the file with a copy of @capture, and writes the report to @out even if that fails. It
 * does fail if the file is a good capture, and the new one is of a start that came to nothing. */
int output_report(const Output *output, const char *capture, bool program_failed, bool json,
                  FILE *out, Reason *why);

/* Makes that copy in a process that stays behind until @capture is finished. Until then the file is
 * a link to the capture. */
int output_copy_later(Output *output, const char *capture, Reason *why);

/* Waits until its recorder has let go of @capture. */
void wait_for_recorder(const char *capture);
