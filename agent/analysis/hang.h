/* SPDX-License-Identifier: MIT */
/* Measures the times that belong to no frame: between two windows, and after the last frame. The
 * second is a hang if the program looks stuck in it. docs/stutters.md has the rules. */
#pragma once

#include "agent/analysis/surface.h"

/* Returns the time from the last frame of any surface or domain until @end_ns, less any gaps.
 * Returns NAN if the capture has no frame. */
double seconds_after_last_frame(const Capture *capture, int64_t end_ns);

/* Returns the longest time from the last frame of all earlier windows to the first frame of a new
 * one, less any gaps. Returns NAN if the capture has no window. */
double seconds_between_windows(const Capture *capture);

/* Returns 1 and fills in @hang if the program hung until @end_ns, 0 if it did not, or -ENOMEM. */
int hang_find(Hitch *hang, const Capture *capture, const SurfaceSummary *surfaces, size_t count,
              int64_t end_ns);
