/* SPDX-License-Identifier: MIT */
/* `gfxmon import` adds a capture, or a log of MangoHud or PresentMon, to the user's captures. */
#pragma once

#include "agent/capture/capture.h"

typedef struct ImportedCapture {
    CaptureHead head;
    bool is_new; /* false if the user had it already */
} ImportedCapture;

/* A log gives a capture for each of its processes. The one with the most frames comes first. */
typedef struct Imported {
    ImportedCapture *captures;
    size_t count;
} Imported;

/* If this fails, it has added nothing. Clear @imported in either case. */
int import_file(Imported *imported, const char *path, Progress *progress, Reason *why);
void imported_clear(Imported *imported);
