/* SPDX-License-Identifier: MIT */
#include "tests/fuzz/promises.h"

#include "agent/capture/capture.h"
#include "tests/fuzz/fuzz.h"

static void require_sound_series(const Series *series) {
    require_escaped(series->api);
    require_escaped(series->mode);
    require_escaped(series->domain ?: "");
    FOREACH_ARRAY (present, series->presents, series->count) {
        REQUIRE(present->time_ns >= 0);
        REQUIRE(present->start_ns >= -1 && present->start_ns <= present->time_ns);
        REQUIRE(present == series->presents || present[-1].time_ns <= present->time_ns);
    }
}

static void require_sound_evidence(const CaptureEvidence *evidence) {
    FOREACH_ARRAY (function, evidence->functions, evidence->function_count)
        require_escaped(function->name);
    for (size_t i = 1; i < evidence->stack_count; i++)
        REQUIRE(evidence->stacks[i].caller < i &&
                evidence->stacks[i].function < evidence->function_count);
    FOREACH_ARRAY (sample, evidence->samples, evidence->sample_count)
        REQUIRE(sample->stack < evidence->stack_count);
}

void require_sound_capture(const Capture *capture) {
    require_escaped(capture->head.info.name);
    require_escaped(capture->head.info.machine.gpus);
    FOREACH_ARRAY (series, capture->series, capture->series_count)
        require_sound_series(series);
    FOREACH_ARRAY (note, capture->notes, capture->note_count)
        require_escaped(note->message);
    require_sound_evidence(&capture->evidence);
}

int64_t require_sound_file(const char *path) {
    _cleanup_(capture_clear) Capture capture = {};
    Reason why = {};

    if (capture_read(&capture, path, &why) < 0) {
        require_reason(&why);
        return -1;
    }
    require_sound_capture(&capture);
    return capture.head.frames;
}
