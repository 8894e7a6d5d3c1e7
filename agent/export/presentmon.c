/* SPDX-License-Identifier: MIT */
/* The `presentmon` format is a log as PresentMon writes it, for CapFrameX and similar tools. */
#include <inttypes.h>
#include <math.h>

#include "agent/analysis/frames.h"
#include "agent/export/csv.h"
#include "agent/export/writers.h"
#include "daemon/common/clock.h"

/* PresentMon 2's names, and those of version 1 without which CapFrameX refuses a file. That takes
 * the later of the two times, and always as milliseconds. */
#define HEADING                                                                        \
    "Application,ProcessID,SwapChainAddress,PresentRuntime,SyncInterval,PresentFlags," \
    "AllowsTearing,PresentMode,Dropped,TimeInSeconds,TimeInMs,MsBetweenPresents,"      \
    "MsBetweenDisplayChange,MsInPresentAPI\n"

typedef struct Row {
    const Present *present;
    const Series *series;
} Row;

static int compare_rows(const void *left, const void *right) {
    const Row *a = left, *b = right;

    return COMPARE(a->present->time_ns, b->present->time_ns) ?: COMPARE(a->series, b->series);
}

/* PresentMon calls OpenGL and Vulkan "Other" too. Only an imported log has the first two. */
static const char *runtime_of(const Series *series) {
    static const char *const names[] = {"DXGI", "D3D9", "Other"};

    return names[name_find(names, COUNT_OF(names), series->api, COUNT_OF(names) - 1)];
}

/* -1 is PresentMon's own word for not knowing. */
static int sync_interval_of(const Series *series) {
    static const char *const modes[] = {"immediate", "fifo"};

    return name_find(modes, COUNT_OF(modes), series->mode, -1);
}

/* Whether a frame was shown is not known, but CapFrameX counts an NA there as dropped. */
static void write_row(const CaptureInfo *info, const Row *row, FILE *out) {
    double time_ns = (double)(row->present->time_ns - info->start_ns);

    csv_write_bare_cell(info->name, out);
    fprintf(out, ",%d,0x%016" PRIX64 ",%s,%d,NA,NA,Other,0,%.9f,%.6f,%.6f,NA,NA\n", info->pid,
            row->series->id, runtime_of(row->series), sync_interval_of(row->series),
            time_ns / NS_PER_S, time_ns / NS_PER_MS,
            (double)(row->present->time_ns - row->present->start_ns) / NS_PER_MS);
}

int export_presentmon(const Capture *capture, bool json, FILE *out, Reason *why) {
    _cleanup_(freep) Row *rows = NULL;
    size_t count = 0;

    FOREACH_ARRAY (series, capture->series, capture->series_count) {
        _cleanup_(freep) double *times_ms = frame_times_ms(capture, series);

        if (!times_ms)
            return reason_out_of_memory(why);
        for (size_t i = 0; i < series->count && !series->domain; i++) {
            if (isnan(times_ms[i]))
                continue;

            Row *row = ARRAY_APPEND(rows, count);
            if (!row)
                return reason_out_of_memory(why);
            *row = (Row){&series->presents[i], series};
        }
    }

    if (count)
        qsort(rows, count, sizeof(Row), compare_rows);
    fputs(HEADING, out);
    FOREACH_ARRAY (row, rows, count)
        write_row(&capture->head.info, row, out);
    return 0;
}
