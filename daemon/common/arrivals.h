/* SPDX-License-Identifier: MIT */
/* When each capture was added to a user's directory, and the newest recording that left none there.
 * `last` goes by these. Times are of the wall clock. */
#pragma once

#include "daemon/common/capture-info.h"

/* Beside an imported capture: an empty file, changed when that was last imported. */
#define ARRIVAL_SUFFIX "-added"

/* In the directory: one line about the newest recording that has no capture. */
#define MISSING_CAPTURE_FILE "last-missing"

/* @fallback_ns, if it is not 0, stands for the file's birth where the file system keeps none. */
int64_t arrival_of(const char *path, int64_t fallback_ns);

/* Makes now the arrival of the capture at @path, as an import does. */
int arrival_renew(const char *path, Reason *why);
bool arrival_was_renewed(const char *path);

typedef struct MissingCapture {
    int64_t arrival_ns; /* when it would have been added; 0 if none is missing */
    ReasonCode code;    /* or REASON_NONE if the disk was too full to note more than the time */
    char name[PROCESS_NAME_SIZE];
} MissingCapture;

void missing_capture_read(MissingCapture *missing, const char *directory);

/* Notes that the recording of @info has left no capture because of @code, unless it has left one or
 * a later one is noted. */
void missing_capture_note(const char *directory, const CaptureInfo *info, int64_t arrival_ns,
                          ReasonCode code);
