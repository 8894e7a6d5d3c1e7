/* SPDX-License-Identifier: MIT */
/* Counting a capture's stutters piece by piece. No count ever goes down, so a stutter is counted
 * only once what is still to be recorded cannot change its judgement. */
#pragma once

#include "daemon/protocol/digest.h"

/* Adds those of a capture that is being recorded. */
int stutters_count_new(StutterCount *count, const char *path, Reason *why);

/* Adds what is missing from the @totals of the finished capture. One that was counted under another
 * cause is not counted again. */
void stutters_settle(StutterCount *count, const double totals[CAUSE_COUNT]);
