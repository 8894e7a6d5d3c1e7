/* SPDX-License-Identifier: MIT */
/* A capture as the agent holds it in memory, and the functions that read one from its file. A file
 * may come from anyone, so the reader escapes every text and refuses numbers that are out of range.
 * The code that uses a Capture need check neither. */
#pragma once

#include <signal.h>

#include "agent/base/progress.h"
#include "agent/capture/annotations.h"
#include "agent/capture/compute.h"
#include "agent/capture/evidence.h"
#include "agent/capture/readings.h"
#include "agent/capture/runtimes.h"
#include "agent/capture/translators.h"
#include "daemon/common/capture-info.h"

/* A ProgramExit says how the program ended. It is all zeros if the program outlived its capture. */
typedef struct ProgramExit {
    int64_t time_ns; /* when the process began to end */
    int64_t status;  /* what the program passed to exit(), unless a signal ended it */
    int64_t signal;  /* the signal that ended the program, or 0 */
} ProgramExit;

/* SIGINT, SIGTERM and SIGHUP are no crashes: they come from Ctrl-C, `kill` or a closed terminal. */
static inline bool exit_is_crash(const ProgramExit *exit) {
    return exit->signal && exit->signal != SIGINT && exit->signal != SIGTERM &&
           exit->signal != SIGHUP;
}

static inline bool exit_is_failure(const ProgramExit *exit) {
    return exit_is_crash(exit) || exit->status;
}

/* The head of a capture is the little that a listing needs. */
typedef struct CaptureHead {
    char path[PATH_MAX];
    CaptureInfo info;
    bool recording;
    bool started_late;
    int64_t end_ns;                        /* 0 unless the capture was finished */
    char end_code[CAPTURE_WORD_SIZE];      /* empty unless the capture was finished */
    char window_system[CAPTURE_WORD_SIZE]; /* of its Vulkan windows, or empty */
    ProgramExit exit;
    int64_t stopped_ns;          /* the start of a stop that has not ended yet, or 0 */
    int64_t closed_ns;           /* when the program last destroyed its only window, or 0 */
    int64_t has_exact_cpu_times; /* otherwise a frame's CPU time may be off by a scheduler's tick */
    unsigned apis;
    int64_t frames, launches;
    char label[CAPTURE_LABEL_SIZE]; /* the name from `gfxmon name`, or empty */
    bool pinned;
    int64_t detail_ns;  /* rows up to this time may be folded; 0 if none are */
    Span part;          /* the time that was read, or zeros for all; it may end at INT64_MAX */
    bool without_names; /* copied from the Part that was read */
} CaptureHead;

/* A Part selects the time to read, in seconds from the capture's start. Zeros select all of it. */
typedef struct Part {
    double from_s, to_s;
    double warmup_s; /* how long to skip after the first frame or launch */

    /* For output that is to be shared, the reader removes the names of other programs, users and
     * home directories, the values of -D options, and which frames follow a key press. */
    bool without_names;
} Part;

/* A Series has the frames of one surface, which is a window or an ITT frame domain. */
typedef struct Series {
    int64_t id;
    char api[CAPTURE_WORD_SIZE];
    char *domain;                 /* the name of an ITT frame domain, or NULL for a window */
    int64_t width, height;        /* the last known size, or 0 */
    char mode[CAPTURE_WORD_SIZE]; /* the present mode that was last in force, or empty */
    char requested_mode[CAPTURE_WORD_SIZE]; /* what the program last asked for, or empty */
    const char *mode_variable;              /* the variable that makes those two differ, or NULL */
    Present *presents;                      /* in the order of their times */
    size_t count;

    /* This many frames are folded or come before the part. A frame's number is its index plus this.
     */
    size_t skipped;

    /* The frames before the part are read only if they are so few that the part may begin in the
     * start-up. */
    Present *earlier;
    size_t earlier_count;

    double *values[FRAME_FIGURE_COUNT]; /* of the stored figures; read them with series_figure() */
    bool has_dropped;                   /* some frame that was read is dropped */
    bool hides_keys;                    /* only statistics may be made of the input latencies */
    Folded folded_values[FRAME_FIGURE_COUNT]; /* likewise, with series_folded() */
    Folded folded, folded_freezes;            /* the freezes are included in the former */
    Folded folded_shown,
        folded_dropped;   /* frames with a known fate, and the times of those that count */
    Folded folded_pauses; /* `count` is of the pauses, and `measured` of their frames */
} Series;

/* Returns a figure of the frame at @index in the figure's unit, or NAN if the frame lacks it. */
double series_figure(const Series *series, FrameFigure figure, size_t index);

/* This also gives the values that the series hides. It is for statistics alone. */
double series_figure_unhidden(const Series *series, FrameFigure figure, size_t index);

/* Returns whether any frame that was read has the figure, and does not hide it. */
bool series_has_figure(const Series *series, FrameFigure figure);

/* Returns a figure's totals over the folded frames that count, in millionths of its unit. */
static inline const Folded *series_folded(const Series *series, FrameFigure figure) {
    return figure == FRAME_FIGURE_FRAME_TIME ? &series->folded : &series->folded_values[figure];
}

/* Returns the number of frames, including those that are folded. */
static inline size_t series_frames(const Series *series) {
    return series->folded.count + series->count;
}

typedef struct UsageSample {
    int64_t time_ns, cpu_ns, rss_bytes;
} UsageSample;

/* A Mark is a moment that the user has labelled with `gfxmon mark`. The table `moments` has them.
 */
typedef struct Mark {
    int64_t time_ns;
    char text[CAPTURE_LABEL_SIZE];
} Mark;

/* The reader ignores any builds beyond this number. */
#define BUILDS_MAX 16

/* A Build identifies the program's file or a driver's. */
typedef struct Build {
    bool is_driver;
    bool is_dormant; /* this driver was loaded, but another one drew */
    char file[2 * CAPTURE_WORD_SIZE];
    char version[2 * CAPTURE_WORD_SIZE], id[CAPTURE_WORD_SIZE]; /* either may be empty */
} Build;

/* The reader ignores any GPUs beyond this number. */
#define GPU_USE_MAX 16

/* Both members are NAN for a figure that was not measured. */
typedef struct GpuRange {
    double average, peak;
} GpuRange;

typedef struct ReadingPoints {
    ReadingPoint *points; /* in the order of their times */
    size_t count;
} ReadingPoints;

typedef struct UsedGpu {
    char name[128];
    GpuRange figures[GPU_FIGURE_COUNT];
    ReadingPoints readings[GPU_FIGURE_COUNT]; /* those that have not been folded */
} UsedGpu;

typedef struct GpuUse {
    UsedGpu *list; /* in the order of their names */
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
    Mark *marks; /* in the order of their times */
    size_t mark_count;
    Build builds[BUILDS_MAX];
    size_t build_count;
    Translators translators;
    bool knows_variables; /* format 1 and imported logs lack the variables of head.info.origin */
    UsedRuntimes runtimes;
    Reason notes[CAPTURE_NOTES_MAX];
    size_t note_count;
    Reason figure_notes[FIGURE_NOTES]; /* read them with capture_figure_note() */
    CaptureEvidence evidence;
    Sightings sightings; /* the part of the evidence that the rule for frames needs */
    CaptureAnnotations annotations;
    Computed computed;
    GpuUse gpus;
    Readings readings;
    Folded folded_gaps, folded_usage;
} Capture;

/* Returns the note with @code, which says why a figure is absent, or NULL if there is none. */
static inline const Reason *capture_figure_note(const Capture *capture, ReasonCode code) {
    const Reason *note = &capture->figure_notes[code - REASON_NO_CPU_TIMES];

    return note->code ? note : NULL;
}

#define PREDATES_FIGURES "the gfxmon that made this capture did not measure it"

/* Returns whether the capture's frames come from a gfxmon that knew only their frame times. Any
 * later one says either that the CPU times are exact, or why they are not. */
static inline bool capture_predates_figures(const Capture *capture) {
    return capture->head.frames && !capture->head.has_exact_cpu_times &&
           !capture_figure_note(capture, REASON_NO_CPU_TIMES);
}

/* If the capture is the caller's and its recorder has crashed, reading it also merges the
 * write-ahead log into the file. Nothing else ever changes a capture that is read. */
int capture_read_head(CaptureHead *head, const char *path, Reason *why);
int capture_read(Capture *capture, const char *path, Reason *why);
void capture_clear(Capture *capture);

/* Sets the fate of every frame. The functions that read a capture have done this already. */
void capture_judge_frames(Capture *capture);

/* Reads a capture as if only @part had been recorded, and nothing had been folded. Times still
 * count from the start of the capture. With a null @part it reads everything. */
int capture_read_part(Capture *capture, const char *path, const Part *part, Progress *progress,
                      Reason *why);

/* Reads only the last 20,000 frames and no evidence, at a cost that does not grow with the
 * capture. */
int capture_read_recent(Capture *capture, const char *path, Reason *why);

/* Copies the capture at @path, as it is at this moment, to the empty or missing file
 * @destination. */
int capture_copy(const char *path, const char *destination, Reason *why);
