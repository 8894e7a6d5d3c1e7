/* SPDX-License-Identifier: MIT */
/* Writes Chrome's trace event format, one event at a time. Its readers drop or misplace slices that
 * overlap on a track without nesting, so those become asynchronous events. */
#pragma once

#include "agent/capture/capture.h"
#include "daemon/common/json.h"

#define TRACK_DEPTH_MAX 256

typedef struct TraceWriter {
    FILE *out;
    int64_t origin_ns;
    pid_t pid;
    uint32_t tracks;
    uint64_t events;
    bool out_of_memory;
} TraceWriter;

typedef struct Track {
    TraceWriter *writer;
    uint32_t tid;
    size_t depth, depth_max;
    int64_t ends_ns[TRACK_DEPTH_MAX]; /* the ends of the open slices, the outermost first */
} Track;

void trace_writer_begin(TraceWriter *writer, const CaptureInfo *info, FILE *out);
int trace_writer_end(TraceWriter *writer, Reason *why);

/* Starts a thread's track, on which slices nest. They must be added in the order of their starts,
 * the longer first. @name may be empty. */
void track_of_thread(Track *track, TraceWriter *writer, uint32_t tid, const char *name);

/* Starts a track that belongs to no thread, on which slices follow one another. */
void track_of_its_own(Track *track, TraceWriter *writer, const char *name);

/* These take ownership of @arguments, which may be NULL. */
void track_add_slice(Track *track, const char *category, const char *name, Span span,
                     cJSON *arguments);
void track_add_instant(Track *track, const char *category, const char *name, int64_t time_ns,
                       cJSON *arguments);

void trace_writer_add_counter(TraceWriter *writer, const char *name, int64_t time_ns, double value);
