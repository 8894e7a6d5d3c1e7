/* SPDX-License-Identifier: MIT */
/*
 * The feed delivers the perf records of every process's executable mappings, forks, execs and
 * exits. That is how the daemon hears of a new driver within milliseconds, without polling /proc.
 */
#pragma once

#include <linux/perf_event.h>

#include "daemon/common/event-loop.h"
#include "daemon/detect/lineage.h"
#include "daemon/detect/maps.h"

typedef struct Feed Feed;

/* One perf record, decoded. */
typedef struct FeedEntry {
    int64_t time_ns;
    uint32_t type;
    pid_t pid, tid;
    unsigned apis;
    bool has_display;
    CodeChange change;
    Step step;
} FeedEntry;

/*
 * Returns whether the process may draw or compute, in which case its next records must not be
 * delayed.
 */
typedef bool FeedHandler(void *data, const FeedEntry *entry);

/* The caller must free *@feed even if this fails. */
int feed_new(Feed **feed, sd_event *event, FeedHandler *handler, void *data, Reason *why);
void feed_free(Feed *feed);

/* Delivers the records that are waiting, in the order of their times. */
void feed_catch_up(Feed *feed);

/* Checks that records come from every online CPU. If not, the reason names the CPUs. */
int feed_check_cpus(const Feed *feed, Reason *why);

/*
 * Opens new events on the online CPUs, and tells the handler that records were lost. On failure the
 * old events stay.
 */
int feed_reopen(Feed *feed);
