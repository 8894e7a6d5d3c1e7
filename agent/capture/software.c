/* SPDX-License-Identifier: MIT */
#include "agent/capture/software.h"

#include <fnmatch.h>
#include <string.h>

#include "agent/capture/drivers.h"
#include "daemon/common/clock.h"

#define SOFTWARE_DRIVER "@(*swrast_dri|libvulkan_lvp|libvk_swiftshader).so"
#define VULKAN_DRIVER "@(libvulkan_*|amdvlk*|libvk_swiftshader*|libnvidia-*glcore*)"
#define GL_DRIVER "@(*_dri.so|libgallium*|libnvidia-*glcore*)"

/* The threads of llvmpipe and lavapipe start as soon as the driver is loaded, and then sleep. */
#define RASTERISER_THREAD "llvmpipe-*"
#define RASTERISER_NS_MIN (2 * NS_PER_MS)

/* Mesa's drivers for GPUs have threads that prepare commands, submit them or compile shaders. */
#define HARDWARE_THREAD "?(*:)@(gdrv|cs|rcs|sh|shlo)+([0-9])"

/* Within this time, the recording finds any GPU that the program has open. */
#define GPU_SEARCH_NS (3 * NS_PER_S)

static bool has_no_gpu(const Capture *capture, Span drawing) {
    FOREACH_ARRAY (note, capture->notes, capture->note_count)
        if (note->code == REASON_GPU_UNREADABLE || note->code == REASON_GPU_PARTLY_READ)
            return false;
    return !capture->gpus.count && (!capture->head.info.machine.gpus[0] ||
                                    drawing.end_ns - drawing.start_ns > GPU_SEARCH_NS);
}

/* Softpipe has no threads, nor has llvmpipe on a single CPU. Inside libgallium they show only in
 * that there is no sign of a GPU. */
static bool is_gallium_in_software(const Capture *capture, Span drawing) {
    return capture->evidence.thread_count && !capture_has_thread(capture, HARDWARE_THREAD, 0) &&
           has_no_gpu(capture, drawing);
}

static bool draws_with_vulkan(const Capture *capture) {
    return capture->head.apis & 1U << API_VULKAN ||
           capture->translators.of[TRANSLATOR_ZINK].is_used;
}

bool thread_rasterises(const Capture *capture, uint32_t tid) {
    return fnmatch(RASTERISER_THREAD, evidence_thread_name(&capture->evidence, tid), 0) == 0;
}

bool capture_draws_in_software(const Capture *capture) {
    Span drawing = capture_drawing_span(capture);
    BuildSet awake = 0;

    if (capture_has_thread(capture, RASTERISER_THREAD, RASTERISER_NS_MIN))
        return true;
    for (size_t i = 0; i < capture->build_count; i++)
        awake |= (BuildSet)(capture->builds[i].is_driver && !capture->builds[i].is_dormant) << i;

    /* ANGLE, which shows OpenGL's frames through Vulkan, loads no OpenGL driver. */
    BuildSet gl = capture_filter_drivers(capture, awake, GL_DRIVER);
    BuildSet candidates = gl && !draws_with_vulkan(capture)
                              ? gl
                              : capture_filter_drivers(capture, awake, VULKAN_DRIVER) ?: gl;
    BuildSet drivers = (candidates & capture_find_working_drivers(capture, drawing)) ?: candidates;

    if (!drivers || !drawing.end_ns)
        return false;
    if (capture_filter_drivers(capture, drivers, "libgallium*") == drivers)
        return is_gallium_in_software(capture, drawing);
    return capture_filter_drivers(capture, drivers, SOFTWARE_DRIVER) == drivers;
}
