/* SPDX-License-Identifier: MIT */
/* What a watch puts into the MonitorLog. */
#pragma once

#include "daemon/monitor/watch.h"

void watch_tell(const Watch *watch, const Reason *reason);
void watch_tell_plain(const Watch *watch, ReasonCode code);
void watch_tell_attached(const Watch *watch);

/* What its helpers have reported since the last time. */
void watch_tell_news(Watch *watch);

/* How it ended, and what the capture lacks. */
void watch_tell_end(const Watch *watch);
