/* SPDX-License-Identifier: MIT */
/* Finds when a run did its real work and in which window, as opposed to starting up, shutting down
 * and showing a splash window. */
#pragma once

#include "agent/analysis/summary.h"

/* Returns the time from the first frame or launch to the end of the last, or zeros if those have no
 * times. */
Span work_span(const Capture *capture);

/* Returns the surface with the most frames among those that drew longest, or NULL. The number of
 * frames alone would choose a splash window, which can present more in a second than a game does in
 * a minute. */
const SurfaceSummary *work_main_surface(const Summary *summary);

/* Steps through the windows that have enough frames to be judged, in the order in which they first
 * presented. Pass NULL to get the first. Returns NULL after the last. */
const SurfaceSummary *work_next_window(const Summary *summary, const SurfaceSummary *previous);

/* Returns how much earlier than the last window another one stopped that drew side by side with it,
 * or 0. */
double work_stopped_early_s(const Capture *capture);
