/* SPDX-License-Identifier: MIT */
/* `gfxmon import`: adds a capture, or a log of MangoHud or PresentMon, to the user's captures. */
#pragma once

#include "agent/capture/capture.h"

typedef struct ImportedCapture {
    CaptureHead head;
    bool is_new; /* the user did not have it already */
} ImportedCapture;

/* One for each process of a log, that with most frames first. */
typedef struct Imported {
    ImportedCapture *captures;
    size_t count;
} Imported;

/* If this fails, it has added nothing. Clear @imported all the same. */
int import_file(Imported *imported, const char *path, Progress *progress, Reason *why);
void imported_clear(Imported *imported);
