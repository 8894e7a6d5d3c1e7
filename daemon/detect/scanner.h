/* SPDX-License-Identifier: MIT */
/*
 * Scans /proc for processes that have a driver mapped. Requests are collected and run in jobs, and
 * their findings are handed over on the event loop.
 */
#pragma once

#include "daemon/base/job.h"
#include "daemon/detect/library-cache.h"

typedef struct Scanner Scanner;

typedef struct Finding {
    pid_t pid;
    bool from_start; /* the process has been followed since it began to map its libraries */
    unsigned apis;   /* the APIs that have a driver mapped, a bit each */
    bool has_display;
} Finding;

typedef void FindingsHandler(void *data, const Finding *findings, size_t count);

/* A scan of every process looks only at the descendants of @tree, unless that is 0. */
Scanner *scanner_new(sd_event *event, Jobs *jobs, LibraryCache *library_cache, pid_t tree,
                     FindingsHandler *handler, void *data);
void scanner_free(Scanner *scanner);

/* Starts a scan of @pid, or of every process if that is 0, within @delay_us. */
void scanner_request(Scanner *scanner, pid_t pid, bool from_start, uint64_t delay_us);
bool scanner_is_busy(const Scanner *scanner);
