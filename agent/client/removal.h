/* SPDX-License-Identifier: MIT */
/* Deletes a capture at the user's request, for the command line and the window. There are two
 * steps, so that `gfxmon rm` can check every capture before it deletes the first. */
#pragma once

#include "agent/capture/capture.h"

typedef struct CaptureRemoval {
    CaptureHead head; /* for a damaged capture, only the path is reliable */
    bool is_readable;
    Reason unkept; /* why the history could not keep the run, if so */
} CaptureRemoval;

enum {
    REMOVE_PINNED = 1 << 0,
    REMOVE_WITHOUT_HISTORY = 1 << 1, /* delete even if the history cannot keep the run */
};

/* Fails unless the capture at @path may be deleted. If it is one of the user's stored captures, its
 * run is first saved in the history, and it may be deleted even if it is damaged. */
int removal_prepare(CaptureRemoval *removal, const char *path, unsigned flags, Reason *why);
int removal_finish(const CaptureRemoval *removal, Reason *why);
