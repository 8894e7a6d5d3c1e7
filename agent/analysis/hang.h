/* SPDX-License-Identifier: MIT */
/* The times in which no window has a frame under way, and whether the program hung in the last.
 * docs/stutters.md has the rules. */
#pragma once

#include "agent/analysis/surface.h"

/* From the last frame of any surface or domain until @end_ns, without gaps. NAN if the capture has
 * no frame. */
double seconds_after_last_frame(const Capture *capture, int64_t end_ns);

/* The longest time from the last frame of all windows so far to the first of a new one, without
 * gaps. That is no frame time. NAN if the capture has no window. */
double seconds_between_windows(const Capture *capture);

/* Gives 1 and fills in @hang if the program hung until @end_ns, 0 if it did not, or -ENOMEM. */
int hang_find(Hitch *hang, const Capture *capture, const SurfaceSummary *surfaces, size_t count,
              int64_t end_ns);
