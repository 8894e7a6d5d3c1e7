/* SPDX-License-Identifier: MIT */
/*
 * Decides which capture is a user's `last`. A capture's arrival is the wall-clock time at which it
 * was added to the user's directory, by recording or by import. A recording that left no capture is
 * noted too, so that `last` does not silently mean an older one.
 */
#pragma once

#include "daemon/common/capture-info.h"

/*
 * A file beside a capture, whose modification time is the arrival. It is empty if that is the time
 * of the latest import, and has one byte if it only stands in for the birth time of a replaced
 * file.
 */
#define ARRIVAL_SUFFIX "-added"

/* A file in the directory, with one line about the newest recording that left no capture. */
#define MISSING_CAPTURE_FILE "last-missing"

/*
 * Returns the arrival of the capture at @path. Where the file system keeps no birth time,
 * @fallback_ns stands in for it, unless that is 0.
 */
int64_t arrival_of(const char *path, int64_t fallback_ns);

/* Sets the arrival of the capture at @path to now, as an import does. */
int arrival_renew(const char *path, Reason *why);
bool arrival_was_renewed(const char *path);

/* Lets the arrival of the capture at @path outlast its file, which is about to be replaced. */
int arrival_keep(const char *path, int64_t fallback_ns, Reason *why);

typedef struct MissingCapture {
    int64_t arrival_ns; /* when it would have been added; 0 if no capture is missing */
    ReasonCode code;    /* REASON_NONE if the disk was too full to note more than the time */
    char name[PROCESS_NAME_SIZE];
} MissingCapture;

void missing_capture_read(MissingCapture *missing, const char *directory);

/*
 * Notes that the recording of @info has left no capture because of @code. Does nothing if the
 * capture exists, or if a later loss is noted already.
 */
void missing_capture_note(const char *directory, const CaptureInfo *info, int64_t arrival_ns,
                          ReasonCode code);
