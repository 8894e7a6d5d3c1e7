/* SPDX-License-Identifier: MIT */
/* Between the daemon and gfxmon-record, over a packet socket: one RecorderStart, then commands one
 * way and statuses the other. When the socket closes, the recorder finishes by itself. */
#pragma once

#include "daemon/common/capture-info.h"
#include "daemon/common/sandbox.h"

#define RECORDER_PROGRAM "gfxmon-record"

enum {
    RECORDER_FD_SOCKET = HELPER_FD_FIRST,
    RECORDER_FD_RING,
    RECORDER_FD_STAT, /* /proc/PID/stat */
    RECORDER_FD_ROWS, /* from the unwinder */
    RECORDER_FD_GPU,  /* rows from gfxmon-gpu, which ends when this is closed */
};

/* Auto-detect keeps no capture with fewer frames, tasks and counter values, unless it lasts so long
 * after its first launch. */
#define AUTO_FRAMES_MIN 30
#define AUTO_COMPUTE_MIN_NS NS_PER_S

typedef struct RecorderStart {
    CaptureInfo info;
    char directory[PATH_MAX];
    uint64_t directory_bytes_max, capture_bytes_max;
    int64_t age_max_s;
    bool follows_failure; /* an earlier recorder has taken events from the same ring */
    uint32_t lost_before; /* Slot.lost when that one failed */
} RecorderStart;

typedef struct RecorderCommand {
    uint32_t sync;   /* commit all that has happened, then repeat this number in the status */
    uint32_t late;   /* Slot.late */
    uint32_t lost;   /* Slot.lost, when finishing */
    ReasonCode end;  /* finish, for this reason */
    int64_t exit_ns; /* when finishing: when the program began to end, or 0 */
    int exit_code;   /* and how, as wait() gives it */
    int64_t unwatched_from_ns, unwatched_to_ns; /* a time without probes, or 0 */
    Reason note;                                /* to write, if it has a code */
    int64_t moment_ns;                          /* of a moment to write, or 0 */
    char moment[CAPTURE_LABEL_SIZE];
} RecorderCommand;

typedef enum RecorderState {
    RECORDER_STARTING,
    RECORDER_RECORDING,
    RECORDER_FINISHED,
    RECORDER_DISCARDED,
    RECORDER_FAILED,
} RecorderState;

/* The busiest surface of late: its rate, and its longest frame in each quarter of a second, oldest
 * first, with 0 where there was none. */
#define PACE_STEPS 48
typedef struct Pace {
    float fps;
    float worst_ms[PACE_STEPS];
} Pace;

/* The frame times of all windows. A bucket has those up to its bound that the one before has not,
 * and the last has no bound. The bounds lie between the periods of the usual refresh rates, so that
 * frames that keep step with a display share a bucket. */
#define FRAME_BOUNDS_US \
    { 2000, 5000, 7500, 10000, 12500, 15000, 18000, 25000, 35000, 50000, 100000, 250000, 1000000 }
#define FRAME_BUCKETS (COUNT_OF((int[])FRAME_BOUNDS_US) + 1)

typedef struct FrameTimes {
    uint64_t buckets[FRAME_BUCKETS];
    uint64_t total_ns;
} FrameTimes;

/* Sent after each commit. */
typedef struct RecorderStatus {
    RecorderState state;
    uint32_t sync;
    uint32_t apis;    /* those that have presented or launched */
    uint32_t deleted; /* older captures */
    uint64_t frames, launches, lost;
    FrameTimes times;
    Pace pace;
    Reason notes[CAPTURE_NOTES_MAX]; /* all so far */
    Reason failure;
} RecorderStatus;
