/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/frames/layer-times.h"

#include "include/vulkan-layer.h"

/* The layer starts at a device's first present, and reports a few presents after the second. */
#define FRAMES_BEFORE_REPORT_MAX 10

static const char *const obstacles[OBSTACLE_COUNT] = {
#define DESCRIBE(name, words) [OBSTACLE_##name] = (words),
    GPU_OBSTACLE_TABLE(DESCRIBE)
#undef DESCRIBE
};

static void explain(Timeline *timeline, const char *why) {
    if (TAKE_AS(timeline->layer_note, why) != why && timeline->gpu_source == GPU_SOURCE_NONE)
        WRITER_NOTE(timeline->writer, REASON_NO_GPU_TIMES, "%s", why);
}

static const RecentPresent *find_vulkan_present(const Timeline *timeline, const Event *report) {
    FOREACH_RECENT_PRESENT (present, &timeline->recent)
        if (present->api == API_VULKAN && present->handle == report->handle &&
            present->time_ns <= (int64_t)report->presented_at)
            return present;
    return NULL;
}

/* Zink and ANGLE show each GL frame with one Vulkan present, which they may make later on another
 * thread. That present is tied to a frame only if its time and its number lead to the same one. */
static const RecentPresent *find_gl_present(const Timeline *timeline, const Event *report) {
    const RecentPresents *recent = &timeline->recent;
    size_t age = recent->total - (uint32_t)report->mode;
    const RecentPresent *present = recent_at(recent, age), *next = recent_at(recent, age - 1);
    int64_t time_ns = (int64_t)report->presented_at;

    if (!present || present->api == API_VULKAN || timeline->surfaces.count > 1)
        return NULL;
    return present->time_ns <= time_ns && (!next || next->time_ns > time_ns) ? present : NULL;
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
    if (!(timeline->apis & 1U << API_VULKAN) || timeline->layer_note)
        return;
    explain(timeline, timeline->frames < FRAMES_BEFORE_REPORT_MAX
                          ? "the program ended before a frame had been timed"
                          : "the program did not load gfxmon's Vulkan layer, as happens in a "
                            "sandbox, in 32-bit code, or with " VULKAN_LAYER_OFF_VARIABLE " set");
}
