/* SPDX-License-Identifier: MIT */
/* The kernel's perf records of every process's mappings, forks, execs and exits. */
#pragma once

#include <linux/perf_event.h>

#include "daemon/common/event-loop.h"
#include "daemon/detect/lineage.h"
#include "daemon/detect/maps.h"

typedef struct Feed Feed;

/* What a perf record says. */
typedef struct News {
    int64_t time_ns;
    uint32_t type;
    pid_t pid, tid;
    unsigned apis;
    bool has_windows;
    CodeChange change;
    Step step;
} News;

/* Gives whether the process may draw or compute, so that its next news is urgent. */
typedef bool NewsHandler(void *data, const News *news);

/* Free it even if this fails. */
int feed_new(Feed **feed, sd_event *event, NewsHandler *handler, void *data, Reason *why);
void feed_free(Feed *feed);

/* Delivers the records that are waiting, in the order of their times. */
void feed_catch_up(Feed *feed);

/* Fails, and names the CPUs, unless records come from each one that is online. */
int feed_check_cpus(const Feed *feed, Reason *why);

/* Opens new events on the CPUs that are online, and tells the handler that records were lost. If it
 * fails, the old events stay. */
int feed_reopen(Feed *feed);
