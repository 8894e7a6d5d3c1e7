/* SPDX-License-Identifier: MIT */
/* A Revision changes a finished capture. It works on a copy beside the file, which takes the file's
 * place in one step once it is whole and on the disk. So whatever goes wrong, and whoever reads
 * meanwhile, the capture is either the old one or the new one. The copy is locked, which makes
 * revisions of one capture wait for each other. */
#pragma once

#include <sys/stat.h>

#include "agent/capture/capture.h"
#include "daemon/common/capture/writer.h"

typedef struct Revision {
    char path[PATH_MAX];
    CaptureHead head;
    struct stat original;
    Writer writer;
    bool has_draft;
} Revision;

/* Fails unless the capture can be changed. Clear @revision either way. */
int revision_begin(Revision *revision, const char *path, Reason *why);

/* Makes the copy, and opens revision->writer on it. */
int revision_open(Revision *revision, Reason *why);

/* Puts the copy in place, with the capture's owner, permissions, age and arrival. */
int revision_commit(Revision *revision, Reason *why);
void revision_clear(Revision *revision);
