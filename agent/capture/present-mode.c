/* SPDX-License-Identifier: MIT */
#include "agent/capture/present-mode.h"

#include <fnmatch.h>
#include <string.h>

#include "agent/capture/drivers.h"

/* These are patterns of drivers' files. NVIDIA's serve both OpenGL and Vulkan. */
#define MESA_GL "@(*_dri.so|libgallium*)"
#define MESA_SOFTWARE_GL "*swrast_dri.so"
#define MESA_VULKAN "libvulkan_*"
#define OTHER_GL "libnvidia-*glcore*"
#define OTHER_VULKAN "@(libnvidia-*glcore*|amdvlk*|libvk_swiftshader*)"

/* These are the values of vblank_mode. */
enum {
    VBLANK_NEVER,
    VBLANK_DEFAULT_OFF,
    VBLANK_DEFAULT_ON,
    VBLANK_ALWAYS
};

/* These are the values of MESA_VK_WSI_PRESENT_MODE, and Mesa ignores any other. It also ignores one
 * that the window system does not offer. Some compositors offer `immediate` and some do not. */
static const struct {
    const char *value, *mode;
    const char *offered_on; /* a pattern of window systems */
} vulkan_overrides[] = {
    {"fifo", "fifo", "*"},
    {"mailbox", "mailbox", "@(x11|wayland|headless)"},
    {"immediate", "immediate", "x11"},
    {"relaxed", "fifo-relaxed", "x11"},
};

typedef struct Drivers {
    const Capture *capture;
    BuildSet working;
} Drivers;

static bool matches(const char *pattern, const char *text) {
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static bool has_driver(const Drivers *drivers, const char *pattern) {
    return capture_filter_drivers(drivers->capture, drivers->working, pattern);
}

/* A variable asks for @mode. If it @may_be_ignored, the mode is known only where that makes no
 * difference. */
static void override(Series *series, Variable variable, const char *mode, bool may_be_ignored) {
    if (strcmp(series->mode, mode) == 0)
        return;
    series->mode_variable = variable_names[variable];
    COPY_STRING(series->mode, may_be_ignored ? "" : mode);
}

/* This variable also wins over a switch at a present. Beneath OpenGL it acts only on Zink, which
 * cannot be told from a program that uses both APIs. */
static void apply_present_mode(Series *series, const Drivers *drivers) {
    const CaptureHead *head = &drivers->capture->head;
    const char *value = head->info.origin.variables.values[VARIABLE_MESA_PRESENT_MODE];
    bool is_vulkan = strcmp(series->api, api_name(API_VULKAN)) == 0;
    bool mesa = has_driver(drivers, MESA_VULKAN), other = has_driver(drivers, OTHER_VULKAN);

    if (!mesa && (other || !is_vulkan))
        return;
    FOREACH_ARRAY (known, vulkan_overrides, COUNT_OF(vulkan_overrides))
        if (strcmp(known->value, value) == 0)
            override(series, VARIABLE_MESA_PRESENT_MODE, known->mode,
                     !is_vulkan || !mesa || other ||
                         !matches(known->offered_on, head->window_system));
}

/* The recorder leaves a mode unknown too if it may have missed the call, or cannot tell which of
 * several windows the call was for. */
static bool has_default_interval(const Capture *capture, const Series *series) {
    size_t windows = 0;

    FOREACH_ARRAY (other, capture->series, capture->series_count)
        windows += strcmp(other->api, series->api) == 0;
    return !series->mode[0] && windows == 1 && !capture->head.started_late &&
           !capture->head.info.counted_before && !capture->head.info.continues[0];
}

static void apply_vblank_mode(Series *series, const Drivers *drivers) {
    const Capture *capture = drivers->capture;
    bool mesa = has_driver(drivers, MESA_GL), other = has_driver(drivers, OTHER_GL);
    uint64_t value;

    if (!text_to_number(capture->head.info.origin.variables.values[VARIABLE_MESA_VBLANK],
                        VBLANK_ALWAYS, &value) ||
        (other && !mesa) ||
        (value != VBLANK_NEVER && value != VBLANK_ALWAYS && !has_default_interval(capture, series)))
        return;

    /* Software drivers wait for the display only on Wayland, where a window's size is known. */
    bool waits = value >= VBLANK_DEFAULT_ON;
    bool may_not_wait = has_driver(drivers, MESA_SOFTWARE_GL) && !series->width;
    override(series, VARIABLE_MESA_VBLANK, waits ? "fifo" : "immediate",
             !mesa || other || (waits && may_not_wait));
}

void present_modes_resolve(Capture *capture) {
    const Variables *variables = &capture->head.info.origin.variables;

    if (!variables->values[VARIABLE_MESA_PRESENT_MODE][0] &&
        !variables->values[VARIABLE_MESA_VBLANK][0])
        return;

    const Drivers drivers = {capture,
                             capture_find_working_drivers(capture, capture_drawing_span(capture))};
    FOREACH_ARRAY (series, capture->series, capture->series_count) {
        if (series->domain)
            continue;
        if (strcmp(series->api, api_name(API_VULKAN)) != 0)
            apply_vblank_mode(series, &drivers);
        apply_present_mode(series, &drivers);
    }
}
