/* SPDX-License-Identifier: MIT */
/* The checkpoint lets a new daemon go on where the previous one stopped. It is a file that lists
 * the captures that are being recorded, and the processes that are to stay detached. */
#pragma once

#include "daemon/common/json.h"
#include "daemon/monitor/target.h"

typedef struct Checkpoint {
    Monitor *monitor;
    char path[PATH_MAX];
    char boot[SD_ID128_STRING_MAX]; /* the id of this boot */
    cJSON *earlier;                 /* the previous daemon's entries that are not yet taken */
    bool open;                      /* The file is this daemon's to write. */

    char *next, *writing; /* the text that waits for the job, and the one that the job has */
    int error;
    Job job;
} Checkpoint;

/* Reads the previous daemon's file, and attaches again wherever a user had attached. */
void checkpoint_open(Checkpoint *checkpoint, Monitor *monitor);

/* Rewrites the file. Call it after a capture has begun or ended. */
void checkpoint_update(Checkpoint *checkpoint);

/* Writes the file for the last time, so that it lists the watches that stopping is about to end. */
void checkpoint_close(Checkpoint *checkpoint);

/* Takes out the id of the capture that the previous daemon was recording of @target for @owner. @id
 * is empty if there was none. */
void checkpoint_take_capture(Checkpoint *checkpoint, const Target *target, uid_t owner,
                             char id[CAPTURE_ID_SIZE]);

/* Takes out the reason why the previous daemon left @target alone, or returns REASON_NONE. */
ReasonCode checkpoint_take_end(Checkpoint *checkpoint, const Target *target);
