/* SPDX-License-Identifier: MIT */
/* Gives frames the GPU times that gfxmon's Vulkan layer has measured. The layer names a present by
 * its swapchain and by a time within the call, and so after the probe's time for that present. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "include/event.h"

typedef struct Timeline Timeline;

typedef struct LayerTimes {
    const char *note; /* why a report last gave no time, or NULL */

    /* These are only for GL on top of Vulkan. */
    uint64_t swapchain;
    bool is_out_of_step;
} LayerTimes;

void layer_times_take(Timeline *timeline, const Event *report);

/* Ends a capture of `gfxmon run`, with a note if the layer should have reported and has not. */
void layer_times_finish(Timeline *timeline);
