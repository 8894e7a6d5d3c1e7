/* SPDX-License-Identifier: MIT */
/* A log of MangoHud or PresentMon in memory. log_read() parses it, and log_align() then places its
 * frames in time. docs/formats.md says how a log is interpreted. */
#pragma once

#include "agent/capture/capture.h"

#define LOG_CHAINS_MAX 256

/* Until the log is aligned, its times may be in another unit than their names say. */
typedef struct LoggedFrame {
    double length_ns;
    double end_ns;  /* by the log's clock, or NAN; after aligning, where the frame belongs */
    float slack_ns; /* how far rounding may have moved end_ns */
    uint32_t line;
} LoggedFrame;

/* A frame's figures, in millionths of their units. One that the log lacks is -1. */
typedef struct LoggedValues {
    int64_t figures[FRAME_FIGURE_COUNT];
    bool is_dropped;
} LoggedValues;

/* A LoggedChain has the frames of one swap chain. A log of MangoHud has only one. */
typedef struct LoggedChain {
    char program[PROCESS_NAME_SIZE]; /* as in the log, or empty */
    pid_t pid;                       /* 0 if unknown */
    char address[CAPTURE_WORD_SIZE];
    char api[CAPTURE_WORD_SIZE];
    const char *mode; /* the present mode, or NULL */
    LoggedFrame *frames;
    LoggedValues *values; /* one for each frame, or NULL if the log has no column for any */
    size_t count, value_count;
    bool has_displayed; /* without any display time, a missing one does not mean a dropped frame */
    bool was_generated; /* the driver generated the frame of the latest row */

    /* log_align() sets the rest. */
    bool is_sampled; /* the log has only a frame now and then */
    size_t holes;    /* if not, the number of places where frames are missing */
    uint32_t first_hole_line;
} LoggedChain;

typedef struct FrameLog {
    const char *path; /* not owned */
    bool is_mangohud;
    const char *clock; /* the name of the column with the frames' times, or NULL */
    LoggedChain *chains;
    size_t chain_count;

    /* A fact that is unknown is empty or 0. The texts are escaped. */
    Machine machine;
    char driver[2 * CAPTURE_WORD_SIZE];
    char date[CAPTURE_WORD_SIZE], time[CAPTURE_WORD_SIZE];
    int64_t modified_ns;

    /* These count the rows that were left out. */
    size_t untimed, early;
    uint32_t cut_line;
} FrameLog;

/* Clear @log even if this fails. */
int log_read(FrameLog *log, const char *path, Progress *progress, Reason *why);
void log_clear(FrameLog *log);

/* Checks the frames against the log's clock, and gives each its place in time. */
int log_align(FrameLog *log, Reason *why);

static inline bool chains_share_process(const LoggedChain *a, const LoggedChain *b) {
    return a->pid == b->pid && strcmp(a->program, b->program) == 0;
}
