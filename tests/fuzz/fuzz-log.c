/* SPDX-License-Identifier: MIT */
/* The input is a log of MangoHud or PresentMon. It is refused with a reason, or else it becomes a
 * capture with the same frame times. */
#include <math.h>

#include "agent/import/convert.h"
#include "daemon/common/capture/file.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/promises.h"

#define LOG "game.csv"
#define CAPTURE "imported.gfxmon"

/* Writing a capture takes a hundred times as long as the rest, so only some logs get that far. */
#define CONVERTED_ONE_IN 4

static size_t count_lines(const uint8_t *bytes, size_t size) {
    size_t lines = 1;

    FOREACH_ARRAY (byte, bytes, size)
        lines += *byte == '\n' || *byte == '\r';
    return lines;
}

static void check_log(const FrameLog *log, size_t lines) {
    size_t rows = log->untimed + log->early;

    REQUIRE(log->chain_count && log->chain_count <= LOG_CHAINS_MAX);
    FOREACH_ARRAY (chain, log->chains, log->chain_count) {
        REQUIRE(chain->count);
        rows += chain->count;
        FOREACH_ARRAY (frame, chain->frames, chain->count) {
            REQUIRE(isfinite(frame->length_ns) && frame->length_ns >= 1 && isfinite(frame->end_ns));
            REQUIRE(frame->line <= lines);
            REQUIRE(frame == chain->frames ||
                    (frame[-1].line < frame->line && frame[-1].end_ns < frame->end_ns));
        }
    }
    REQUIRE(rows < lines);
    require_escaped(log->machine.gpus);
    require_escaped(log->driver);
}

/* A present that only begins a stretch of frames ends no frame of the log. */
static void check_series(const Series *series, const LoggedChain *chain) {
    size_t found = 0;

    REQUIRE(series->count <= chain->count + chain->holes + 1);
    FOREACH_ARRAY (present, series->presents, series->count)
        found += found < chain->count && present->start_ns >= 0 &&
                 present->time_ns - present->start_ns == (int64_t)chain->frames[found].length_ns;
    REQUIRE(found == chain->count);
}

static void convert(const FrameLog *log, const CaptureInfo *info) {
    _cleanup_(capture_clear) Capture capture = {};
    size_t count = 0;
    Reason why;

    capture_file_delete(CAPTURE);
    REQUIRE(convert_write(CAPTURE, info, log, log->chains, NULL, NULL, &why) >= 0);
    REQUIRE(capture_read(&capture, CAPTURE, &why) >= 0);
    require_sound_capture(&capture);

    FOREACH_ARRAY (chain, log->chains, log->chain_count)
        if (chains_share_process(chain, log->chains)) {
            REQUIRE(count < capture.series_count);
            check_series(&capture.series[count++], chain);
        }
    REQUIRE(count == capture.series_count);
}

bool fuzz_read(const uint8_t *bytes, size_t size) {
    _cleanup_(log_clear) FrameLog log = {};
    CaptureInfo info;
    Reason why = {};

    fuzz_write_file(LOG, bytes, size);
    if (log_read(&log, LOG, NULL, &why) < 0 || log_align(&log, &why) < 0) {
        require_reason(&why);
        return false;
    }
    check_log(&log, count_lines(bytes, size));

    convert_describe(&info, &log, log.chains);
    require_escaped(info.name);
    REQUIRE(info.start_unix_ns >= 0);
    if (size % CONVERTED_ONE_IN == 0)
        convert(&log, &info);
    return true;
}
