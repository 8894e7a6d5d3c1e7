/* SPDX-License-Identifier: MIT */
/* Reads a capture's compute calls one at a time, straight from its file, so that memory does not
 * grow with their number. The texts of a call are valid only until the handler returns. */
#pragma once

#include "agent/capture/capture.h"

typedef struct TraceFilter {
    const char *pattern; /* an extended regular expression for TraceLine.text, or NULL */
    bool ignores_case;
    bool kernels, transfers, failures; /* if any is set, only calls of those kinds are shown */
} TraceFilter;

/* A text of a TraceLine is empty if it is unknown or does not apply. */
typedef struct TraceLine {
    int64_t id, queue;
    Span span; /* ends at 0 if the call was not seen to return */
    uint32_t tid;
    bool failed;
    const char *function, *arguments, *result;

    /* These describe the work that the call gave to the device. */
    const char *kernels, *direction;
    int64_t launches, bytes; /* bytes is -1 if unknown */
    Timing timing;
    int64_t device_ns;

    const char *text; /* the call as people read it, without its own times and thread */
} TraceLine;

/* A handler returns false to stop reading. */
typedef bool TraceHandler(void *data, const TraceLine *line);

int trace_read(const char *path, const TraceFilter *filter, TraceHandler *handler, void *data,
               Reason *why);
