/* SPDX-License-Identifier: MIT */
/* A capture's calls one by one, straight from its file. Their texts last until the handler returns.
 */
#pragma once

#include "agent/capture/capture.h"

typedef struct TraceFilter {
    const char *pattern; /* an extended regular expression for TraceLine.text, or NULL */
    bool ignores_case;
    bool kernels, transfers, failures; /* with any of these, only such calls */
} TraceFilter;

/* A text that is not known, or does not apply, is empty. */
typedef struct TraceLine {
    int64_t id, queue;
    Span span; /* its end is 0 if it was not seen to return */
    uint32_t tid;
    bool failed;
    const char *function, *arguments, *result;

    /* Of what it has given the device to do. */
    const char *kernels, *direction;
    int64_t launches, bytes; /* the second may be -1 */
    Timing timing;
    int64_t device_ns;

    const char *text; /* all of that but its own times and thread, as people read it */
} TraceLine;

/* Gives false to stop. */
typedef bool TraceHandler(void *data, const TraceLine *line);

int trace_read(const char *path, const TraceFilter *filter, TraceHandler *handler, void *data,
               Reason *why);
