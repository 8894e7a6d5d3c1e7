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

/* These columns come next even if the capture has no values for them, for the same reason. */
static const char *const required[] = {"MsBetweenPresents", "MsBetweenDisplayChange",
                                       "MsInPresentAPI"};

typedef struct Column {
    const char *name;
    FrameFigure figure;
    bool has_values;
} Column;

typedef struct Columns {
    Column items[COUNT_OF(required) + FRAME_FIGURE_COUNT];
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
        if (series_has_figure(series, figure))
            return true;
    return false;
}

/* Each per-frame figure that the capture has fills a required column, or gets one at the end. */
static Columns choose_columns(const Capture *capture) {
    Columns columns = {};

    FOREACH_ARRAY (name, required, COUNT_OF(required))
        columns.items[columns.count++].name = *name;
    FOREACH_FRAME_FIGURE (figure) {
        const char *name = frame_figure_infos[figure].presentmon[0];

        if (!name || !capture_has_figure(capture, figure))
            continue;

        size_t index = name_find(required, COUNT_OF(required), name, (int)columns.count);
        columns.items[index] = (Column){name, figure, true};
        columns.count = MAX(columns.count, index + 1);
    }
    return columns;
}

/* It is not known whether a frame was shown, but CapFrameX counts an NA under Dropped as dropped.
 */
static void write_row(const CaptureInfo *info, const Columns *columns, const Row *row, FILE *out) {
    double time_ns = (double)(row->present->time_ns - info->start_ns);

    csv_write_bare_cell(info->name, out);
    fprintf(out, ",%d,0x%016" PRIX64 ",%s,%d,NA,NA,Other,0,%.9f,%.6f", info->pid, row->series->id,
            runtime_of(row->series), sync_interval_of(row->series), time_ns / NS_PER_S,
            time_ns / NS_PER_MS);
    FOREACH_ARRAY (column, columns->items, columns->count) {
        double value = column->has_values ? series_figure(row->series, column->figure,
                                                          row->present - row->series->presents)
                                          : NAN;

        fprintf(out, isnan(value) ? ",NA" : ",%.6f", value);
    }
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

    fputs(HEADING, out);
    FOREACH_ARRAY (column, columns.items, columns.count)
        fprintf(out, ",%s", column->name);
    fputc('\n', out);
    FOREACH_ARRAY (row, rows, count)
        write_row(&capture->head.info, &columns, row, out);
    return 0;
}
