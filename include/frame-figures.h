/* SPDX-License-Identifier: MIT */
/* The figures that a capture can have for each frame. The schema, the folding of old frames, the
 * reader, import, the statistics and every output loop over this table, so a new figure is one row
 * here and the code that measures it.
 *
 * A row has the figure's name, its key in JSON and CSV, its source, its title, its unit, its column
 * in a PresentMon log, and the words that say why a capture may lack it. The export writes the
 * first of the PresentMon names, and import accepts each of them for a stored figure.
 *
 * The source of a DERIVED figure is a function in daemon/common/capture/frame.h, which works it out
 * from the frame's row in the table `frames`. The source of a STORED figure is its column in the
 * table `frame_values`, where it may be written long after its frame. Both give millionths of the
 * unit, which for a time are nanoseconds. */
#pragma once

/* clang-format off */
#define FRAME_FIGURE_TABLE(DERIVED, STORED) \
    DERIVED(FRAME_TIME, "frame_ms", frame_time_ns, "Frame time", "ms", \
            ("MsBetweenPresents"), \
            "it takes two presents with no gap between them") \
    STORED(IN_PRESENT, "in_present_ms", in_present_ns, "In present", "ms", \
           ("MsInPresentAPI"), \
           "only an imported PresentMon log has it") \
    STORED(GPU_TIME, "gpu_ms", gpu_ns, "GPU time", "ms", \
           ("MsGPUBusy", "GPUBusy", "MsGPUActive"), \
           "only an imported PresentMon log has it")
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
