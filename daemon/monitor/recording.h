/* SPDX-License-Identifier: MIT */
/* The daemon's end of one gfxmon-record process. It also starts the gfxmon-gpu that feeds it. */
#pragma once

#include "daemon/base/services.h"
#include "daemon/protocol/record.h"

typedef struct RecordingPlan {
    uid_t uid; /* whose capture it is */
    gid_t gid;
    uid_t gpu_uid; /* who can see the process's GPU use on that user's behalf */
    gid_t gpu_gid;
    bool profile;
    int ring, stat;       /* these must stay open until the recording is over */
    int rows;             /* from the unwinder, or -1; it is taken over */
    bool follows_failure; /* see RecorderStart */
    uint32_t lost_before;
} RecordingPlan;

typedef struct Recording {
    /* The recorder's last word, checked. Once it is over, the state is a final one. */
    RecorderStatus status;
    int64_t heard_ns; /* when that came */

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
    int fds[5];
    pid_t pid, gpu_pid;
    Reason spawn_failure;
} Recording;

/* @changed is called on the loop after each change of the status. */
void recording_start(Recording *recording, const Services *services, const CaptureInfo *info,
                     const RecordingPlan *plan, JobFunction *changed, void *data);

/* Has it commit everything that has happened until now. */
void recording_sync(Recording *recording);
void recording_add_late_start(Recording *recording);
void recording_add_note(Recording *recording, const Reason *why);
void recording_add_gap(Recording *recording, int64_t from_ns, int64_t to_ns);
void recording_finish(Recording *recording, ReasonCode end, const volatile Slot *slot);

/* Gives false past the limit, and while the recorder is far behind. */
bool recording_add_mark(Recording *recording, int64_t time_ns, const char *text);

/* Whether it has done all that it was asked to. */
bool recording_is_settled(const Recording *recording);

/* Whether the recorder is gone, and nothing is left to release. */
bool recording_is_over(const Recording *recording);
