/* SPDX-License-Identifier: MIT */
/* The probes of a watch: when the process is surveyed, and when they go. Only watch.c uses this. */
#pragma once

#include "daemon/monitor/watch.h"

int watch_start_probes(Watch *watch, const WatchRequest *request, Reason *why);
void watch_advance_probes(Watch *watch);

/* Has a survey that was put off done now. */
void watch_hurry_probes(Watch *watch);
bool watch_is_placing(const Watch *watch);

/* They record nothing more, and go as the watch advances. */
void watch_stop_probes(Watch *watch);

/* Whether the process, or a child that it has forked, has run into a copy of one of the probes. */
bool watch_has_killed(const Watch *watch);

/* That and these two are watch.c's. The first does whatever the watch's state calls for, and
 * everything that changes that state ends with it. The second is watch_end_because() without that.
 */
void watch_advance(void *data);
void watch_set_end(Watch *watch, const Reason *reason);
