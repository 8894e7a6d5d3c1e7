/* SPDX-License-Identifier: MIT */
/* The input is a capture's file, or its tables as text (see tables.h). Either it is refused with a
 * reason, or it can be analysed, reported on and exported without any output that could harm a
 * terminal. */
#include <math.h>

#include "agent/export/formats.h"
#include "agent/report/json.h"
#include "agent/report/report.h"
#include "daemon/common/capture/file.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/promises.h"
#include "tests/fuzz/tables.h"

#define PATH "input.gfxmon"
#define FILE_MAGIC "SQLite"

/* The size of an input decides whether only a part is read, and which format is exported. */
#define PART_ONE_IN 5

static void check_surface(const SurfaceSummary *surface) {
    const FrameStats *stats = &surface->stats;
    size_t binned = 0;

    REQUIRE(stats->timed <= surface->series->count);
    if (!stats->timed)
        return;
    REQUIRE(stats->p50_ms >= 0 && stats->p50_ms <= stats->p95_ms &&
            stats->p95_ms <= stats->p99_ms && stats->p99_ms <= stats->max_ms);
    REQUIRE(isfinite(stats->average_ms));
    FOREACH_ARRAY (bin, stats->bins, stats->bin_count)
        binned += bin->frames;
    REQUIRE(!stats->bin_count || binned == stats->timed);
}

static void check_json(const Summary *summary, FILE *out, char *const *text) {
    Reason why;

    REQUIRE(json_write(json_of_summary(summary), out, &why) >= 0 && fflush(out) == 0);

    _cleanup_(cJSON_Deletep) cJSON *report = cJSON_ParseWithOpts(*text, NULL, true);
    REQUIRE(report);
}

static void export(const Capture *capture, size_t choice, FILE *out) {
    size_t count = 1;
    Reason why = {};

    while (export_formats[count].name)
        count++;
    if (export_formats[choice % count].write(capture, choice / count % 2, out, &why) < 0)
        require_reason(&why);
}

static void analyse(const Capture *capture, size_t choice) {
    _cleanup_(summary_clear) Summary summary = {};
    _cleanup_(freep) char *text = NULL;
    size_t size;
    _cleanup_(fclosep) FILE *out = open_memstream(&text, &size);

    REQUIRE(out && summary_compute(&summary, capture) >= 0);
    FOREACH_ARRAY (surface, summary.surfaces, summary.surface_count)
        check_surface(surface);

    check_json(&summary, out, &text);
    report_write(&summary, out);
    export(capture, choice, out);
    REQUIRE(fflush(out) == 0 && strlen(text) == size && !strpbrk(text, "\a\b\033\177"));
}

bool fuzz_read(const uint8_t *bytes, size_t size) {
    _cleanup_(capture_clear) Capture capture = {};
    bool is_file = memmem(bytes, MIN(size, strlen(FILE_MAGIC)), FILE_MAGIC, strlen(FILE_MAGIC));
    const Part part = {0.1, 0.9, 0.05};
    size_t frames = 0;
    Reason why = {};

    capture_file_delete(PATH);
    if (is_file)
        fuzz_write_file(PATH, bytes, size);
    else
        tables_write(PATH, bytes, size);
    if (capture_read_part(&capture, PATH, size % PART_ONE_IN ? NULL : &part, NULL, &why) < 0) {
        require_reason(&why);
        return false;
    }

    require_sound_capture(&capture);
    FOREACH_ARRAY (series, capture.series, capture.series_count)
        frames += series->count;
    REQUIRE(is_file || frames <= size / 2);
    analyse(&capture, size);
    return frames || capture.computed.command_count;
}
