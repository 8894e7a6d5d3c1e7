/* SPDX-License-Identifier: MIT */
/* The `mangohud` format is a log as MangoHud writes it, for the sites and tools that read those. */
#include <inttypes.h>
#include <math.h>

#include "agent/analysis/frames.h"
#include "agent/analysis/setup.h"
#include "agent/capture/reader.h"
#include "agent/export/csv.h"
#include "agent/export/writers.h"
#include "daemon/common/clock.h"

#define GIB (1 << 30)

/* Readings come once a second, so one that is older than this says nothing about a frame. */
#define READING_AGE_MAX_NS (3 * NS_PER_S)

/* This selects the readings of the GPU that the program loaded most, the process's memory, and the
 * CPU's sensors in thousandths. */
#define QUERY                                                                               \
    "SELECT time_ns, value, figure FROM gpu_readings WHERE gpu = (SELECT gpu FROM "         \
    "gpu_readings GROUP BY gpu ORDER BY total(value) FILTER (WHERE figure = "               \
    "'load_permille') DESC LIMIT 1) UNION ALL SELECT time_ns, rss_bytes, 'rss' FROM usage " \
    "WHERE rss_bytes UNION ALL SELECT time_ns, 1000 * value, name FROM series_values "      \
    "JOIN series ON id = series WHERE name GLOB 'cpu_*' AND value BETWEEN 0 AND 1e9 ORDER BY time_ns"

/* These columns stand between frametime and elapsed. A column without a figure stays empty. */
static const struct {
    const char *name, *figure;
    double divisor;
} columns[] = {
    {"cpu_load"},
    {"cpu_power", "cpu_power", 1000},
    {"gpu_load", "device_load_permille", 10},
    {"cpu_temp", "cpu_temperature", 1000},
    {"gpu_temp", "temperature_mc", 1000},
    {"gpu_core_clock", "clock_mhz", 1},
    {"gpu_mem_clock", "memory_clock_mhz", 1},
    {"gpu_vram_used", "device_memory_bytes", GIB},
    {"gpu_power", "power_mw", 1000},
    {"ram_used"},
    {"swap_used"},
    {"process_rss", "rss", GIB},
    {"cpu_mhz", "cpu_clock", 1000},
};

typedef struct Writer {
    FILE *out;
    const Series *series;

    int64_t start_ns;
    size_t written;
    struct {
        int64_t until_ns;
        char text[32];
    } cells[COUNT_OF(columns)];
} Writer;

/* FlightlessSomething recognises a log by exactly this first line, so MangoHud's version lines are
 * left out. */
static void write_headings(const Capture *capture, FILE *out) {
    const Machine *machine = &capture->head.info.machine;
    char memory_kb[32] = "";
    Setup setup;

    setup_describe(&setup, &(Summary){capture});
    if (machine->memory_mb)
        FORMAT(memory_kb, "%.0f", (double)machine->memory_mb * 1024);

    const char *const cells[] = {machine->os, machine->cpu,           machine->gpus,
                                 memory_kb,   machine->linux_release, setup.texts[ASPECT_DRIVER]};
    fputs("os,cpu,gpu,ram,kernel,driver,cpuscheduler\n", out);
    FOREACH_ARRAY (cell, cells, COUNT_OF(cells)) {
        csv_write_bare_cell(*cell, out);
        fputc(',', out);
    }

    fputs("\nfps,frametime,", out);
    FOREACH_ARRAY (column, columns, COUNT_OF(columns))
        fprintf(out, "%s,", column->name);
    fputs("elapsed\n", out);
}

static void write_frames_before(Writer *writer, int64_t end_ns) {
    for (; writer->written < writer->series->count; writer->written++) {
        int64_t time_ns = writer->series->presents[writer->written].time_ns;
        double time_ms = frame_time_ms(&writer->series->presents[writer->written]);

        if (time_ns >= end_ns)
            return;
        if (isnan(time_ms) || time_ms == 0)
            continue;
        fprintf(writer->out, "%.6f,%.6f,", 1000 / time_ms, time_ms);
        FOREACH_ARRAY (cell, writer->cells, COUNT_OF(columns)) {
            fputs(time_ns < cell->until_ns ? cell->text : "", writer->out);
            fputc(',', writer->out);
        }
        fprintf(writer->out, "%" PRId64 "\n", time_ns - writer->start_ns);
    }
}

static void on_reading(Reader *reader) {
    Writer *writer = reader->data;
    int64_t time_ns = reader_number(reader, 0);

    write_frames_before(writer, time_ns);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (columns[i].figure && strcmp(columns[i].figure, reader_raw_text(reader, 2)) == 0) {
            writer->cells[i].until_ns = time_ns + READING_AGE_MAX_NS;
            FORMAT(writer->cells[i].text, "%g",
                   (double)reader_number(reader, 1) / columns[i].divisor);
        }
}

int export_mangohud(const Capture *capture, bool json, FILE *out, Reason *why) {
    const Series *chosen = NULL;

    FOREACH_ARRAY (series, capture->series, capture->series_count)
        if (!series->domain && (!chosen || series->count > chosen->count))
            chosen = series;
    write_headings(capture, out);
    if (!chosen)
        return 0;

    Writer writer = {out, chosen, capture->head.info.start_ns};
    if (capture_query(capture->head.path, QUERY, on_reading, &writer, why) < 0)
        return -ECANCELED;
    write_frames_before(&writer, INT64_MAX);
    return 0;
}
