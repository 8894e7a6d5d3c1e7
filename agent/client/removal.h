/* SPDX-License-Identifier: MIT */
/* Deleting a capture on its owner's word, from the command line or the window. */
#pragma once

#include "agent/capture/capture.h"

typedef struct CaptureRemoval {
    CaptureHead head; /* of a damaged capture, only the path is sure */
    bool is_readable;
    Reason unkept; /* why the history lacks its run, if it is to go all the same */
} CaptureRemoval;

enum {
    REMOVE_PINNED = 1 << 0,
    REMOVE_WITHOUT_HISTORY = 1 << 1, /* even if its run cannot be kept there */
};

/* Fails unless the capture at @path may go. Of one among the user's it first keeps the run in the
 * history, and such a one may go even if it is damaged. */
int removal_prepare(CaptureRemoval *removal, const char *path, unsigned flags, Reason *why);
int removal_finish(const CaptureRemoval *removal, Reason *why);
