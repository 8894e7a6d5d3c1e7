/* SPDX-License-Identifier: MIT */
/* The protocol between the daemon and gfxmon-record, over a packet socket. The daemon sends one
 * RecorderStart and then commands, and the recorder sends statuses. When the socket closes, the
 * recorder finishes the capture by itself. */
#pragma once

#include "daemon/common/capture-info.h"
#include "daemon/common/sandbox.h"
#include "daemon/protocol/screens.h"

#define RECORDER_PROGRAM "gfxmon-record"

enum {
    RECORDER_FD_SOCKET = HELPER_FD_FIRST,
    RECORDER_FD_RING,
    RECORDER_FD_STAT,    /* /proc/PID/stat */
    RECORDER_FD_ROWS,    /* rows from the unwinder */
    RECORDER_FD_GPU,     /* rows from gfxmon-gpu, which ends when this is closed */
    RECORDER_FD_MACHINE, /* ticks to gfxmon-machine, and rows from it */
    RECORDER_FD_X11,     /* windows to gfxmon-x11, and reports from it */
    RECORDER_FD_END,
};

/* Auto-detect discards a capture with fewer frames, tasks and counter values than this, unless the
 * program went on for at least this long after its first kernel launch. */
#define AUTO_FRAMES_MIN 30
#define AUTO_COMPUTE_MIN_NS NS_PER_S

typedef struct RecorderStart {
    CaptureInfo info;
    char directory[PATH_MAX];
    uint64_t directory_bytes_max, capture_bytes_max;
    int64_t age_max_s;
    bool follows_failure; /* an earlier recorder has taken events from the same ring */
    uint32_t lost_before; /* Slot.lost when that recorder failed */
} RecorderStart;

typedef struct RecorderCommand {
    uint32_t sync;   /* commit all that has happened, then repeat this number in the status */
    uint32_t late;   /* Slot.late */
    uint32_t lost;   /* Slot.lost, when finishing */
    ReasonCode end;  /* if set, finish the capture with this reason */
    int64_t exit_ns; /* when finishing: when the program began to end, or 0 */
    int exit_code;   /* how it ended, as wait() reports that */
    int64_t unwatched_from_ns, unwatched_to_ns; /* a time without probes, or zeros */
    Reason note;                                /* a note to write, if it has a code */
    int64_t mark_ns;                            /* the time of a mark to write, or 0 */
    char mark[CAPTURE_LABEL_SIZE];
    ScreenReadings screens; /* A command that has any of these gets no status in answer. */
} RecorderCommand;

typedef enum RecorderState {
    RECORDER_STARTING,
    RECORDER_RECORDING,
    RECORDER_FINISHED,
    RECORDER_DISCARDED,
    RECORDER_FAILED,
} RecorderState;

/* A Pace describes the surface that has been busiest lately: its frame rate, and its longest frame
 * in each quarter of a second. The oldest quarter comes first, and one without frames has 0. */
#define PACE_STEPS 48
typedef struct Pace {
    float fps;
    float worst_ms[PACE_STEPS];
} Pace;

/* FrameTimes is a histogram of all windows' frames. A bucket counts the frames above the previous
 * bound and up to its own, and the last bucket has no bound. The bounds lie between the periods of
 * the usual refresh rates, so that frames which keep step with a display share a bucket. */
#define FRAME_BOUNDS_US \
    { 2000, 5000, 7500, 10000, 12500, 15000, 18000, 25000, 35000, 50000, 100000, 250000, 1000000 }
#define FRAME_BUCKETS (COUNT_OF((int[])FRAME_BOUNDS_US) + 1)

typedef struct FrameTimes {
    uint64_t buckets[FRAME_BUCKETS];
    uint64_t total_ns;
} FrameTimes;

/* The recorder sends a status after each commit. */
typedef struct RecorderStatus {
    RecorderState state;
    uint32_t sync;
    uint32_t apis;    /* a bit for each API that has presented or launched */
    uint32_t deleted; /* how many older captures it has deleted to make room */
    uint64_t frames, launches, lost;
    FrameTimes times;
    Pace pace;
    Reason notes[CAPTURE_NOTES_MAX]; /* all notes so far */
    Reason failure;
} RecorderStatus;
