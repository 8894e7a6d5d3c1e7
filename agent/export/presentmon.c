/* SPDX-License-Identifier: MIT */
/* The `presentmon` format is a log as PresentMon writes it, for CapFrameX and similar tools. */
#include <inttypes.h>
#include <math.h>

#include "agent/export/csv.h"
#include "agent/export/writers.h"
#include "daemon/common/clock.h"

/* These are PresentMon 2's names, and those of version 1 without which CapFrameX refuses a file.
 * CapFrameX reads the later of the two time columns, and always as milliseconds. */
#define HEADING                                                                        \
    "Application,ProcessID,SwapChainAddress,PresentRuntime,SyncInterval,PresentFlags," \
    "AllowsTearing,PresentMode,Dropped,TimeInSeconds,TimeInMs"

/* These three come next even if the capture has no values for them, for the same reason. */
#define REQUIRED ",MsBetweenPresents,MsBetweenDisplayChange,MsInPresentAPI"

/* Each other figure that the capture has gets a column at the end. */
typedef struct Columns {
    FrameFigure figures[FRAME_FIGURE_COUNT];
    size_t count;
} Columns;

typedef struct Row {
    const Present *present;
    const Series *series;
} Row;

static int compare_rows(const void *left, const void *right) {
    const Row *a = left, *b = right;

    return COMPARE(a->present->time_ns, b->present->time_ns) ?: COMPARE(a->series, b->series);
}

/* PresentMon also calls OpenGL and Vulkan "Other". Only an imported log has the first two names. */
static const char *runtime_of(const Series *series) {
    static const char *const names[] = {"DXGI", "D3D9", "Other"};

    return names[name_find(names, COUNT_OF(names), series->api, COUNT_OF(names) - 1)];
}

/* PresentMon itself writes -1 for an unknown interval. */
static int sync_interval_of(const Series *series) {
    static const char *const modes[] = {"immediate", "fifo"};

    return name_find(modes, COUNT_OF(modes), series->mode, -1);
}

static bool capture_has_figure(const Capture *capture, FrameFigure figure) {
    FOREACH_ARRAY (series, capture->series, capture->series_count)
        if (series_has_figure(series, figure) ||
            (figure == FRAME_FIGURE_DISPLAYED && series->has_dropped))
            return true;
    return false;
}

static Columns choose_columns(const Capture *capture) {
    Columns columns = {};

    FOREACH_FRAME_FIGURE (figure)
        if (!strstr(REQUIRED, frame_figure_infos[figure].presentmon[0]) &&
            capture_has_figure(capture, figure))
            columns.figures[columns.count++] = figure;
    return columns;
}

/* Returns the time since the frame that was displayed before this one, or NAN. */
static double between_displays_ms(const Series *series, size_t frame) {
    double time_ms = series_figure(series, FRAME_FIGURE_DISPLAYED, frame);

    for (; frame && !isnan(time_ms); frame--) {
        time_ms += series_figure(series, FRAME_FIGURE_FRAME_TIME, frame);
        if (!series->presents[frame - 1].is_dropped)
            return time_ms - series_figure(series, FRAME_FIGURE_DISPLAYED, frame - 1);
    }
    return NAN;
}

static void write_value(double value, FILE *out) {
    fprintf(out, isnan(value) ? ",NA" : ",%.6f", value);
}

/* CapFrameX counts an NA under Dropped as dropped, so a frame of unknown fate has a 0 there. */
static void write_row(const CaptureInfo *info, const Columns *columns, const Row *row, FILE *out) {
    const Series *series = row->series;
    size_t frame = row->present - series->presents;
    double time_ns = (double)(row->present->time_ns - info->start_ns);

    csv_write_bare_cell(info->name, out);
    fprintf(out, ",%d,0x%016" PRIX64 ",%s,%d,NA,NA,Other,%d,%.9f,%.6f", info->pid, series->id,
            runtime_of(series), sync_interval_of(series), row->present->is_dropped,
            time_ns / NS_PER_S, time_ns / NS_PER_MS);
    write_value(series_figure(series, FRAME_FIGURE_FRAME_TIME, frame), out);
    write_value(between_displays_ms(series, frame), out);
    write_value(series_figure(series, FRAME_FIGURE_IN_PRESENT, frame), out);
    FOREACH_ARRAY (figure, columns->figures, columns->count)
        write_value(series_figure(series, *figure, frame), out);
    fputc('\n', out);
}

int export_presentmon(const Capture *capture, bool json, FILE *out, Reason *why) {
    Columns columns = choose_columns(capture);
    _cleanup_(freep) Row *rows = NULL;
    size_t count = 0;

    FOREACH_ARRAY (series, capture->series, capture->series_count)
        FOREACH_ARRAY (present, series->presents, series->count) {
            if (series->domain || present->fate == FRAME_UNTIMED)
                continue;

            Row *row = ARRAY_APPEND(rows, count);
            if (!row)
                return reason_out_of_memory(why);
            *row = (Row){present, series};
        }
    if (count)
        qsort(rows, count, sizeof(Row), compare_rows);

    fputs(HEADING REQUIRED, out);
    FOREACH_ARRAY (figure, columns.figures, columns.count)
        fprintf(out, ",%s", frame_figure_infos[*figure].presentmon[0]);
    fputc('\n', out);
    FOREACH_ARRAY (row, rows, count)
        write_row(&capture->head.info, &columns, row, out);
    return 0;
}
