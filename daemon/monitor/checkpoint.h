/* SPDX-License-Identifier: MIT */
/* The captures that are being recorded, and the processes that are left alone since a detach. They
 * are kept on disk, so that the next daemon goes on with them. */
#pragma once

#include "daemon/common/json.h"
#include "daemon/monitor/watch.h"

typedef struct Monitor Monitor;

typedef struct Checkpoint {
    Monitor *monitor;
    cJSON *earlier; /* what the last daemon left, and has not been picked up */
    bool open;      /* from when this daemon is the only one until it is told to stop */

    char *next, *writing;
    int error;
    Job job;
} Checkpoint;

/* Reads the last daemon's, and attaches again where someone had attached. */
void checkpoint_open(Checkpoint *checkpoint, Monitor *monitor);

/* After a capture has begun or ended. */
void checkpoint_update(Checkpoint *checkpoint);

/* Leaves it as it is now for the next daemon. */
void checkpoint_close(Checkpoint *checkpoint);

/* Gives, once, the id of the capture that the last daemon was recording of @process for @owner. */
void checkpoint_take_capture(Checkpoint *checkpoint, const Process *process, uid_t owner,
                             char id[CAPTURE_ID_SIZE]);

/* Gives, once, why the last daemon left @process alone, or REASON_NONE. */
ReasonCode checkpoint_take_end(Checkpoint *checkpoint, const Process *process);
