/* SPDX-License-Identifier: MIT */
/* A capture in memory. Files come from anyone: every text is escaped and every time is in range. */
#pragma once

#include "agent/client/compute.h"
#include "agent/client/evidence.h"
#include "agent/client/gpus.h"
#include "agent/client/marked.h"
#include "daemon/common/capture-info.h"

#define CAPTURE_WORD_SIZE 32

/* What a listing needs. */
typedef struct CaptureHead {
    char path[PATH_MAX];
    CaptureInfo info;
    bool recording;
    bool started_late;
    int64_t end_ns;                   /* 0 unless it was finished */
    char end_code[CAPTURE_WORD_SIZE]; /* likewise */
    unsigned apis;
    int64_t frames, launches;
} CaptureHead;

/* The end of a frame. On a surface that began with the present before; in a domain, frames may
 * overlap or have time between them. */
typedef struct Present {
    int64_t time_ns, start_ns; /* the second is -1 for the first of a surface */
    uint32_t tid;
    uint32_t cpu_us, runnable_us; /* that thread's in this frame, or 0 if it is not known */
} Present;

static inline Span frame_span(const Present *present) {
    return (Span){present->start_ns, present->time_ns};
}

typedef struct Series {
    int64_t id;
    char api[CAPTURE_WORD_SIZE];
    char *domain;                 /* its name, or NULL if it is a surface */
    int64_t width, height;        /* the last known, or 0 */
    char mode[CAPTURE_WORD_SIZE]; /* the last known, or empty */
    Present *presents;            /* in order */
    size_t count;
} Series;

typedef struct Gap {
    int64_t start_ns, end_ns, lost;
    char kind[CAPTURE_WORD_SIZE];
} Gap;

typedef struct UsageSample {
    int64_t time_ns, cpu_ns, rss_bytes;
} UsageSample;

typedef struct Capture {
    CaptureHead head;
    Series *series;
    size_t series_count;
    Gap *gaps; /* in the order of their starts */
    size_t gap_count;
    UsageSample *usage;
    size_t usage_count;
    char java_version[2 * CAPTURE_WORD_SIZE]; /* or empty */
    Reason notes[CAPTURE_NOTES_MAX];
    size_t note_count;
    CaptureEvidence evidence;
    Marked marked;
    Computed computed;
    GpuUse gpus;
} Capture;

/* These also make a capture whose recorder crashed stand alone again, if it is the caller's. */
int capture_read_head(CaptureHead *head, const char *path, Reason *why);
int capture_read(Capture *capture, const char *path, Reason *why);
void capture_clear(Capture *capture);

/* Only the last 20,000 frames and no evidence, at a cost that does not grow with the capture. */
int capture_read_recent(Capture *capture, const char *path, Reason *why);

/* Writes what the capture at @path holds now to the empty or missing file @destination. */
int capture_copy(const char *path, const char *destination, Reason *why);
