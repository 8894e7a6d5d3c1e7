/* SPDX-License-Identifier: MIT */
#include "agent/export/formats.h"

#include <string.h>

#include "agent/analysis/summary.h"
#include "agent/base/destination.h"
#include "agent/export/writers.h"
#include "agent/html/html.h"

static ReasonCode without_frames(const Capture *capture) {
    return capture->head.frames ? REASON_NONE : REASON_NO_FRAMES;
}

static ReasonCode without_frame_times(const Capture *capture) {
    ReasonCode code = REASON_NO_FRAMES;

    FOREACH_ARRAY (series, capture->series, capture->series_count)
        if (!series->domain && series->count && code)
            code = series->count > 1 ? REASON_NONE : REASON_NO_FRAME_TIMES;
    return code;
}

static ReasonCode without_events(const Capture *capture) {
    if (capture->head.frames || capture->computed.call_count || capture->annotations.task_count ||
        capture->annotations.gauge_count || capture->mark_count)
        return REASON_NONE;
    return capture->computed.function_count ? REASON_NO_CALLS : REASON_NO_FRAMES;
}

static ReasonCode without_launches(const Capture *capture) {
    return capture->head.launches ? REASON_NONE : REASON_NO_CALLS;
}

static ReasonCode without_samples(const Capture *capture) {
    return capture->evidence.sample_count ? REASON_NONE : REASON_NO_SAMPLES;
}

static ReasonCode without_waits(const Capture *capture) {
    return capture_has_waits(capture) ? REASON_NONE : REASON_NO_WAITS;
}

static ReasonCode without_minutes(const Capture *capture) {
    return capture_has_minutes(capture) ? REASON_NONE : REASON_NO_MINUTES;
}

/* The HTML report is never empty, because it says what it lacks. */
static ReasonCode never_empty(const Capture *capture) {
    return REASON_NONE;
}

/* An exported table begins with its heading, or under --json with its first row. */
#define TABLE(first, second) "^(" first "," second ",|\\{\"" first "\":[^,]*,\"" second "\":)"

/* In folded stacks each line ends in a number of samples, and at least one line has a semicolon. */
#define COUNTED_LINES "([^\n]+ [0-9]+\n)*"
#define FOLDED                                                \
    "^\\{\"thread\":[^\n]*\"callers_first\":|^" COUNTED_LINES \
    "[^\n]+;[^\n]+ [0-9]+\n" COUNTED_LINES "$"

const ExportFormat export_formats[] = {
    {"frames", "Frames (CSV)", ".csv", TABLE("surface", "frame"), export_frames, without_frames,
     .has_figures = true},
    {"kernels", "Kernel launches (CSV)", ".csv", TABLE("kernel", "name"), export_kernels,
     without_launches},
    {"minutes", "Totals per minute (CSV)", ".csv", TABLE("minute", "kind"), export_minutes,
     without_minutes, true},
    {"mangohud", "MangoHud log (CSV)", ".csv", "^os,cpu,gpu,ram,kernel,driver,", export_mangohud,
     without_frame_times},
    {"presentmon", "PresentMon log (CSV)", ".csv", "^Application,ProcessID,SwapChainAddress,",
     export_presentmon, without_frame_times, .has_figures = true},
    {"chrome", "Trace for Perfetto (JSON)", ".json", "^\\{\"traceEvents\":\\[", export_chrome,
     without_events},
    {"folded", "Stacks for a flame graph", ".folded", FOLDED, export_folded, without_samples},
    {"folded-wall", "Stacks for a flame graph, with waits", ".folded", FOLDED, export_folded_wall,
     without_waits},
    {"html", "Report (HTML)", ".html", HTML_BEGINNING, html_write_report, never_empty, true},
    {},
};

const ExportFormat *export_format_find(const char *name) {
    for (const ExportFormat *format = export_formats; format->name; format++)
        if (strcasecmp(format->name, name) == 0)
            return format;
    return NULL;
}

int export_write(const ExportFormat *format, const Capture *capture, bool json, const char *name,
                 Reason *why) {
    _cleanup_(destination_clear) Destination destination = {};

    return destination_create(&destination, name, format->beginning, why)
               ?: format->write(capture, json, destination.out, why)
               ?: destination_finish(&destination, why);
}
