/* SPDX-License-Identifier: MIT */
/* Counts the stutters of a capture for the metrics while it is being recorded. A counter must never
 * go down, so a stutter is counted only once later frames and stacks cannot change its
 * judgement. */
#pragma once

#include "daemon/protocol/digest.h"

/* Adds the stutters that have become certain since the last call. */
int stutters_count_new(StutterCount *count, const char *path, Reason *why);

/* Adds what the counts lack of the finished capture's @totals. A stutter that was counted under
 * another cause is not counted again. */
void stutters_settle(StutterCount *count, const double totals[CAUSE_COUNT]);
