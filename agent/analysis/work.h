/* SPDX-License-Identifier: MIT */
/* When a run did its work and in which window, as against its start, its end and a splash window.
 */
#pragma once

#include "agent/analysis/summary.h"

/* From the first frame or launch to the end of the last; or zeros if those have no times. */
Span work_span(const Capture *capture);

/* Of the surfaces that were drawn longest, the one with the most frames; or NULL. Frames alone
 * would choose a splash window, which can present more in a second than a game in a minute. */
const SurfaceSummary *work_main_surface(const Summary *summary);

/* Of the windows with enough frames to be judged, the one that first presented next after
 * @previous, or the first for NULL; or else NULL. */
const SurfaceSummary *work_next_window(const Summary *summary, const SurfaceSummary *previous);

/* Of the windows that drew side by side with the one that drew last, how long before that one's end
 * the earliest stopped; or 0. */
double work_stopped_early_s(const Capture *capture);
