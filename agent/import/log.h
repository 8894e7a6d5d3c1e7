/* SPDX-License-Identifier: MIT */
/* A log of MangoHud or PresentMon in memory. docs/formats.md says how one is understood. */
#pragma once

#include "agent/capture/capture.h"

#define LOG_CHAINS_MAX 256

/* Until the log is settled, its times may be in another unit than their names say. */
typedef struct LoggedFrame {
    double length_ns;
    double end_ns;  /* by the log's clock, or NAN; once it is settled, where the frame belongs */
    float slack_ns; /* by which rounding may have moved that */
    uint32_t line;
} LoggedFrame;

/* A frame's stored figures, in millionths of their units. One that the log lacks is -1. */
typedef struct LoggedValues {
    int64_t figures[FRAME_FIGURE_COUNT];
} LoggedValues;

/* The frames of one swap chain. MangoHud knows only one. */
typedef struct LoggedChain {
    char program[PROCESS_NAME_SIZE]; /* as in the log, or empty */
    pid_t pid;                       /* or 0 */
    char address[CAPTURE_WORD_SIZE];
    char api[CAPTURE_WORD_SIZE];
    const char *mode; /* or NULL */
    LoggedFrame *frames;
    LoggedValues *values; /* one for each frame, or NULL if the log has no column for any */
    size_t count, value_count;
    bool was_generated; /* the last row's frame, by a driver */

    /* Once it is settled. */
    bool is_sampled; /* its rows are some frames only */
    size_t holes;    /* otherwise the places where some are missing */
    uint32_t first_hole_line;
} LoggedChain;

typedef struct FrameLog {
    const char *path; /* borrowed */
    bool is_mangohud;
    const char *clock; /* the name of the column with the frames' times, or NULL */
    LoggedChain *chains;
    size_t chain_count;

    /* What is not known is empty, or 0. Texts are escaped. */
    Machine machine;
    char driver[2 * CAPTURE_WORD_SIZE];
    char date[CAPTURE_WORD_SIZE], time[CAPTURE_WORD_SIZE];
    int64_t modified_ns;

    /* The rows that were left out. */
    size_t untimed, early;
    uint32_t cut_line;
} FrameLog;

/* Clear it even if this fails. */
int log_read(FrameLog *log, const char *path, Progress *progress, Reason *why);
void log_clear(FrameLog *log);

/* Checks the frames against the log's clock, and gives each its place in time. align.c */
int log_align(FrameLog *log, Reason *why);

static inline bool chains_share_process(const LoggedChain *a, const LoggedChain *b) {
    return a->pid == b->pid && strcmp(a->program, b->program) == 0;
}
