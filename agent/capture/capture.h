/* SPDX-License-Identifier: MIT */
/* A capture in memory. Files come from anyone: every text is escaped and every time is in range. */
#pragma once

#include <signal.h>

#include "agent/base/progress.h"
#include "agent/capture/annotations.h"
#include "agent/capture/compute.h"
#include "agent/capture/evidence.h"
#include "daemon/common/capture-info.h"

/* How the program ended. All of it is 0 if the program outlived its capture. */
typedef struct ProgramExit {
    int64_t time_ns; /* when the process began to end */
    int64_t status;  /* what it passed to exit(), unless a signal ended it */
    int64_t signal;  /* or 0 */
} ProgramExit;

/* Ctrl-C, `kill` and closing the terminal are ways to ask a program to end. */
static inline bool exit_is_crash(const ProgramExit *exit) {
    return exit->signal && exit->signal != SIGINT && exit->signal != SIGTERM &&
           exit->signal != SIGHUP;
}

static inline bool exit_is_failure(const ProgramExit *exit) {
    return exit_is_crash(exit) || exit->status;
}

/* What a listing needs. */
typedef struct CaptureHead {
    char path[PATH_MAX];
    CaptureInfo info;
    bool recording;
    bool started_late;
    int64_t end_ns;                   /* 0 unless it was finished */
    char end_code[CAPTURE_WORD_SIZE]; /* likewise */
    ProgramExit exit;
    int64_t stopped_ns; /* since when it has been stopped, which is no gap until it ends; or 0 */
    int64_t closed_ns;  /* when the program last destroyed the only window that it had; or 0 */
    unsigned apis;
    int64_t frames, launches;
    char label[CAPTURE_LABEL_SIZE]; /* the name that its owner gave it, or empty */
    bool pinned;
    int64_t detail_ns;  /* before this it has only totals per minute; or 0 */
    Span part;          /* the time that was read, or zeros for all. Its end may be INT64_MAX */
    bool without_names; /* as its Part asked */
} CaptureHead;

/* A time to read, in seconds from the capture's start. Zeros choose all. */
typedef struct Part {
    double from_s, to_s;
    double warmup_s; /* to leave out after the first frame or launch */

    /* For sharing: no text names another program, a user or a home, or has the value of a -D. */
    bool without_names;
} Part;

typedef struct Series {
    int64_t id;
    char api[CAPTURE_WORD_SIZE];
    char *domain;                 /* its name, or NULL if it is a surface */
    int64_t width, height;        /* the last known, or 0 */
    char mode[CAPTURE_WORD_SIZE]; /* the last known, or empty */
    Present *presents;            /* in order */
    size_t count;
    size_t skipped; /* folded, or before the part; a frame's number is its index and this */
    Present
        *earlier; /* those before the part, if they are so few that it may begin in the start-up */
    size_t earlier_count;
    double *values[FRAME_FIGURE_COUNT]; /* of the stored figures; read them with series_figure() */
    Folded folded_values[FRAME_FIGURE_COUNT]; /* likewise, with series_folded() */
    Folded folded, folded_freezes;            /* the second are among the first */
    Folded folded_pauses; /* its count is that of the pauses, and their frames are measured */
} Series;

/* Returns a figure of the frame at @index in the figure's unit, or NAN if the frame lacks it. */
double series_figure(const Series *series, FrameFigure figure, size_t index);

/* Returns whether any frame that was read has the figure. */
bool series_has_figure(const Series *series, FrameFigure figure);

/* Returns a figure's totals over the folded frames that count, in millionths of its unit. */
static inline const Folded *series_folded(const Series *series, FrameFigure figure) {
    return figure == FRAME_FIGURE_FRAME_TIME ? &series->folded : &series->folded_values[figure];
}

/* With those that are folded. */
static inline size_t series_frames(const Series *series) {
    return series->folded.count + series->count;
}

typedef struct UsageSample {
    int64_t time_ns, cpu_ns, rss_bytes;
} UsageSample;

/* From `gfxmon mark`. */
typedef struct Moment {
    int64_t time_ns;
    char text[CAPTURE_LABEL_SIZE];
} Moment;

/* Any more are left out. */
#define BUILDS_MAX 16

/* Of the program's file, or of a driver's. */
typedef struct Build {
    bool is_driver;
    bool is_dormant; /* a driver that was loaded, while another one drew */
    char file[2 * CAPTURE_WORD_SIZE];
    char version[2 * CAPTURE_WORD_SIZE], id[CAPTURE_WORD_SIZE]; /* either may be empty */
} Build;

/* Any more are left out. */
#define GPU_USE_MAX 16

/* NAN if it was not measured. */
typedef struct GpuRange {
    double average, peak;
} GpuRange;

typedef struct UsedGpu {
    char name[128]; /* escaped */
    GpuRange figures[GPU_FIGURE_COUNT];
} UsedGpu;

typedef struct GpuUse {
    UsedGpu *list; /* by name */
    size_t count;
} GpuUse;

typedef struct Capture {
    CaptureHead head;
    Series *series;
    size_t series_count;
    Gap *gaps; /* in the order of their starts */
    size_t gap_count;
    UsageSample *usage;
    size_t usage_count;
    Moment *moments; /* in order */
    size_t moment_count;
    Build builds[BUILDS_MAX];
    size_t build_count;
    char java_version[2 * CAPTURE_WORD_SIZE]; /* or empty */
    Reason notes[CAPTURE_NOTES_MAX];
    size_t note_count;
    CaptureEvidence evidence;
    Sightings sightings; /* what the rule for frames needs of that */
    CaptureAnnotations annotations;
    Computed computed;
    GpuUse gpus;
    Folded folded_gaps, folded_usage;
} Capture;

/* These also make a capture whose recorder crashed stand alone again, if it is the caller's. */
int capture_read_head(CaptureHead *head, const char *path, Reason *why);
int capture_read(Capture *capture, const char *path, Reason *why);
void capture_clear(Capture *capture);

/* Sets the fate of every frame. The functions that read a capture have done this already. */
void capture_judge_frames(Capture *capture);

/* As if nothing else had been recorded, and nothing folded. Times still count from the capture's
 * start. @part may be NULL. */
int capture_read_part(Capture *capture, const char *path, const Part *part, Progress *progress,
                      Reason *why);

/* Only the last 20,000 frames and no evidence, at a cost that does not grow with the capture. */
int capture_read_recent(Capture *capture, const char *path, Reason *why);

/* Writes what the capture at @path holds now to the empty or missing file @destination. */
int capture_copy(const char *path, const char *destination, Reason *why);
