/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/frames/layer-times.h"

#include "daemon/helpers/record/frames/timeline.h"
#include "include/vulkan-layer.h"

/* The layer starts at a device's first present, and reports a few presents after the second. */
#define FRAMES_BEFORE_REPORT_MAX 10

static const char *const obstacles[OBSTACLE_COUNT] = {
#define DESCRIBE(name, words) [OBSTACLE_##name] = (words),
    GPU_OBSTACLE_TABLE(DESCRIBE)
#undef DESCRIBE
};

static void explain(Timeline *timeline, const char *why) {
    if (TAKE_AS(timeline->layer.note, why) != why && timeline->gpu_source == GPU_SOURCE_NONE)
        WRITER_NOTE(timeline->writer, REASON_NO_GPU_TIMES, "%s", why);
}

static const RecentPresent *find_vulkan_present(const Timeline *timeline, const Event *report) {
    FOREACH_RECENT_PRESENT (present, &timeline->recent)
        if (present->api == API_VULKAN && present->handle == report->handle &&
            present->time_ns <= (int64_t)report->presented_at)
            return present;
    return NULL;
}

/*
 * Zink and ANGLE show each GL frame with one Vulkan present, so the report's number is the frame's.
 * They may make that present on another thread, even after the next GL present. Such a delay looks
 * the same as a present that was left out, as can happen when the swapchain is replaced. So after a
 * new swapchain or a longer delay, no report is believed until one comes without any delay.
 */
static const RecentPresent *find_gl_present(Timeline *timeline, const Event *report) {
    const RecentPresents *recent = &timeline->recent;
    LayerTimes *layer = &timeline->layer;
    size_t age = recent->total - (uint32_t)report->mode, presents_since = 0;
    const RecentPresent *present = recent_at(recent, age);
    uint64_t previous = TAKE_AS(layer->swapchain, report->handle);

    if (!present || timeline->surface_count > 1 || timeline->lost)
        return NULL;

    /* This counts the frame's own GL present too. */
    for (size_t i = 0; i <= age; i++)
        presents_since += recent_at(recent, i)->time_ns <= (int64_t)report->presented_at;
    if (presents_since != 2 || (previous && previous != report->handle))
        layer->is_out_of_step = presents_since != 1;
    return layer->is_out_of_step ? NULL : present;
}

void layer_times_take(Timeline *timeline, const Event *report) {
    if (report->kind >= OBSTACLE_COUNT || report->busy_ns > INT64_MAX)
        return;
    if (report->kind) {
        explain(timeline, obstacles[report->kind]);
        return;
    }

    const RecentPresent *present = timeline->apis & 1U << API_VULKAN
                                       ? find_vulkan_present(timeline, report)
                                       : find_gl_present(timeline, report);

    /* The report's own present may have been lost in a gap. */
    if (!present || timeline->last_gap_ns > present->time_ns)
        explain(timeline, "the Vulkan presents that were timed cannot be tied to the frames");
    else if (timeline_claim_gpu(timeline, GPU_SOURCE_LAYER))
        writer_add(timeline->writer,
                   ROW(frame_values, .surface = present->surface, .time_ns = present->time_ns,
                       .gpu_ns = optional((int64_t)report->busy_ns)));
}

void layer_times_finish(Timeline *timeline) {
    if (!(timeline->apis & 1U << API_VULKAN) || timeline->layer.note)
        return;
    explain(timeline, timeline->frames < FRAMES_BEFORE_REPORT_MAX
                          ? "the program ended before a frame had been timed"
                          : "the program did not load gfxmon's Vulkan layer, as happens in a "
                            "sandbox, in 32-bit code, or with " VULKAN_LAYER_OFF_VARIABLE " set");
}
