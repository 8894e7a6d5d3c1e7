/* SPDX-License-Identifier: MIT */
/* The figures that a capture can have for each frame. The schema, the folding of old frames, the
 * reader, import, the statistics and every output loop over this table, so a new figure is one row
 * here and the code that measures it.
 *
 * A row has the figure's name, its key in JSON and CSV, and the members of its FrameFigureInfo,
 * which daemon/common/capture/frame.h explains. A STORED figure also has a column in the table
 * `frame_values`, where it may be written long after its frame. Values are in millionths of the
 * unit, which for a time are nanoseconds. */
#pragma once

#define NEEDS_PROFILE "record with `gfxmon run` or `gfxmon attach`"
#define NEEDS_THREAD_TIMES "it takes two presents in a row from one thread."
#define NEEDS_KEY_PRESS "record with --input-latency, and press some keys meanwhile."

/* clang-format off */
#define FRAME_FIGURE_TABLE(DERIVED, STORED) \
    DERIVED(FRAME_TIME, "frame_ms", "Frame time", "ms", .derive = frame_time_ns, \
            .presentmon = {"MsBetweenPresents"}) \
    /* These three divide the frame time. Only an imported log has them in their columns. */ \
    STORED(CPU_TIME, "cpu_ms", cpu_ns, "Running", "ms", "CPU ms", .derive = frame_cpu_ns, \
           .presentmon = {"MsCPUBusy", "CPUBusy"}, \
           .absence = REASON_NO_CPU_TIMES, .why_absent = NEEDS_THREAD_TIMES) \
    STORED(RUNNABLE, "runnable_ms", runnable_ns, "Waiting for a CPU", "ms", "Runnable ms", \
           .derive = frame_runnable_ns, .presentmon = {"MsCPURunnable"}, \
           .absence = REASON_NO_CPU_TIMES, .why_absent = NEEDS_THREAD_TIMES) \
    STORED(BLOCKED, "blocked_ms", blocked_ns, "Blocked", "ms", "Blocked ms", \
           .derive = frame_blocked_ns, .presentmon = {"MsCPUBlocked"}, \
           .absence = REASON_NO_CPU_TIMES, .why_absent = NEEDS_THREAD_TIMES) \
    /* The rest are of the present that ends the frame. */ \
    STORED(IN_PRESENT, "in_present_ms", in_present_ns, "In present", "ms", "Present ms", \
           .presentmon = {"MsInPresentAPI", "CPUWait"}, \
           .absence = REASON_NO_PRESENT_TIMES, .why_absent = NEEDS_PROFILE ".") \
    STORED(GPU_TIME, "gpu_ms", gpu_ns, "GPU time", "ms", "GPU ms", \
           .presentmon = {"MsGPUBusy", "GPUBusy", "MsGPUActive"}, .absence = REASON_NO_GPU_TIMES, \
           .why_absent = "it takes the amdgpu driver and `gfxmon attach` or `gfxmon run`, " \
                         "or a Vulkan program under `gfxmon run`.") \
    STORED(DISPLAYED, "displayed_ms", displayed_ns, "Until displayed", "ms", "Display ms", \
           .presentmon = {"MsUntilDisplayed"}, .absence = REASON_NO_DISPLAY_TIMES, \
           .why_absent = NEEDS_PROFILE ", on Xorg with vsync or on Wayland with feedback.") \
    STORED(LATENCY, "latency_ms", latency_ns, "Input to present", "ms", "Latency ms", \
           .reveals_keys = true, .presentmon = {"MsSinceInput"}, \
           .absence = REASON_NO_INPUT_LATENCY, .why_absent = NEEDS_KEY_PRESS) \
    DERIVED(DISPLAY_LATENCY, "display_latency_ms", "Input to display", "ms", "Full latency ms", \
            .reveals_keys = true, .formula = "latency_ns + displayed_ns", \
            .presentmon = {"MsAllInputToPhotonLatency", "AllInputToPhotonLatency"}, \
            .absence = REASON_NO_INPUT_LATENCY, .why_absent = NEEDS_KEY_PRESS)
/* clang-format on */

/* Applies X to the rows of the stored figures. */
#define SKIP_FIGURE(...)
#define STORED_FRAME_FIGURES(X) FRAME_FIGURE_TABLE(SKIP_FIGURE, X)

/* A stored value is the figure times this. */
#define FRAME_FIGURE_SCALE 1e6

typedef enum FrameFigure {
#define ENUMERATE(name, ...) FRAME_FIGURE_##name,
    FRAME_FIGURE_TABLE(ENUMERATE, ENUMERATE)
#undef ENUMERATE
    FRAME_FIGURE_COUNT
} FrameFigure;

#define FOREACH_FRAME_FIGURE(figure) \
    for (FrameFigure figure = 0; figure < FRAME_FIGURE_COUNT; figure++)
