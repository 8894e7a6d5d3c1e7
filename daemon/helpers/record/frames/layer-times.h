/* SPDX-License-Identifier: MIT */
/* Gives frames the GPU times that gfxmon's Vulkan layer has measured. The layer names a present by
 * its swapchain and by a time within the call, and so after the probe's time for that present. */
#pragma once

#include "daemon/helpers/record/frames/timeline.h"

void layer_times_take(Timeline *timeline, const Event *report);

/* Ends a capture of `gfxmon run`, with a note if the layer should have reported and has not. */
void layer_times_finish(Timeline *timeline);
