/* SPDX-License-Identifier: MIT */
/* A recording is the daemon's end of one gfxmon-record process. It starts the recorder and the
 * helpers that feed it readings, sends commands, and checks each status that comes back. */
#pragma once

#include "daemon/base/services.h"
#include "daemon/protocol/machine.h"
#include "daemon/protocol/record.h"

typedef struct RecordingPlan {
    uid_t uid; /* the user who gets the capture */
    gid_t gid;
    uid_t gpu_uid; /* the user who can read the process's GPU use for them */
    gid_t gpu_gid;
    uid_t program_uid; /* the user whose X server the process draws on */
    gid_t program_gid;
    bool profile;
    MachineStart machine;
    int ring, stat, pidfd; /* These must stay open until the recording is over. */
    int rows;              /* the socket from the unwinder, or -1. The recording closes it. */
    bool follows_failure;  /* see RecorderStart */
    uint32_t lost_before;
} RecordingPlan;

typedef struct Recording {
    /* This is the recorder's latest valid status. It is final once the recording is over. */
    RecorderStatus status;
    int64_t heard_ns; /* when that status arrived */

    const Services *services;
    RecordingPlan plan;
    JobFunction *changed;
    void *data;

    int socket;
    sd_event_source *source;
    uint32_t sync_wanted, sync_sent;
    unsigned marks;
    bool late, finishing;

    Job spawn;
    int fds[RECORDER_FD_END - HELPER_FD_FIRST];
    pid_t pid;
    pid_t feeders[RECORDER_FD_END - RECORDER_FD_GPU]; /* 0 for one that was not started */
    Reason spawn_failure;
} Recording;

/* Starts the recorder. @changed is called on the loop after each change of the status. */
void recording_start(Recording *recording, const Services *services, const CaptureInfo *info,
                     const RecordingPlan *plan, JobFunction *changed, void *data);

/* Asks the recorder to commit everything so far; see recording_is_settled(). */
void recording_sync(Recording *recording);
void recording_add_late_start(Recording *recording);
void recording_add_note(Recording *recording, const Reason *why);
void recording_add_screens(Recording *recording, const ScreenReadings *screens);
void recording_add_gap(Recording *recording, int64_t from_ns, int64_t to_ns);
void recording_finish(Recording *recording, ReasonCode end, const volatile Slot *slot);

/* Returns false if the capture has no room for another mark, or the recorder is far behind. */
bool recording_add_mark(Recording *recording, int64_t time_ns, const char *text);

/* Whether the recorder has done all that it was asked to do. */
bool recording_is_settled(const Recording *recording);

/* Whether the recorder is gone, and nothing is left to release. */
bool recording_is_over(const Recording *recording);
