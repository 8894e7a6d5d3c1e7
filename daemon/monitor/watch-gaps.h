/* SPDX-License-Identifier: MIT */
/* Marks the times in which a watch's probes may have missed frames. Only watch-probes.c uses this.
 *
 * A probe that has stopped counting shows in Slot.unwatched_since. A probe that is not in yet is
 * harmless as long as it comes before its API's first frame. If it comes later at the start of a
 * capture, that is `started_late`. If other frames have been recorded by then, it is a gap. */
#pragma once

#include "daemon/monitor/watch.h"

/* Ends at @until_ns the gap that has begun in the slot, if one has. */
void gaps_end_unwatched(Watch *watch, int64_t until_ns);

/* The process has had libraries of @apis since @time_ns, which is 0 if that was before its first
 * frame. Gives whether one that has come after that frame is new to the watch. */
bool gaps_note_apis(Watch *watch, unsigned apis, int64_t time_ns);
void gaps_note_survey(Watch *watch, const SurveyResult *result);

/* Marks the waits for a probe that have proved too long by now. */
void gaps_add_late_probes(Watch *watch);

/* Marks all that is still in doubt when the probes stop. */
void gaps_conclude(Watch *watch);
