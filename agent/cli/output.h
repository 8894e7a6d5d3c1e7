/* SPDX-License-Identifier: MIT */
/* With -o, `run` and `attach` also save the capture under a name of the user's choice. The copy
 * never replaces a file of another kind, and a failed start never replaces a useful capture. */
#pragma once

#include <limits.h>

#include "daemon/common/reason.h"

/* The path is empty if -o was not given. No copy is made then. */
typedef struct Output {
    char path[PATH_MAX];
    int stream; /* the open pipe or device, or -1 for a regular file */
} Output;

#define OUTPUT_INIT \
    { .stream = -1 }

/* Checks that @name can be written and may be replaced, before anything is recorded. @name may be
 * NULL. */
int output_prepare(Output *output, const char *name, Reason *why);
void output_clear(Output *output);

/* Replaces the file with a copy of @capture, and writes the report to @out even if the copy fails.
 * The copy is refused if the file is a useful capture and the new one is of a failed start. */
int output_report(const Output *output, const char *capture, bool program_failed, bool json,
                  FILE *out, Reason *why);

/* Makes the copy in a background process once @capture is finished. Until then, the file is a
 * symbolic link to the capture. */
int output_copy_later(Output *output, const char *capture, Reason *why);

/* Waits until the recorder has released its lock on @capture. */
void wait_for_recorder(const char *capture);
