/* SPDX-License-Identifier: MIT */
/* Takes out of a profile's waits the time in which ITT was paused, the program was stopped or the
 * machine was suspended. A thread that seems to wait through such a gap was not delayed by it. */
#include <string.h>

#include "agent/capture/reader.h"

static bool interrupts_waits(const Gap *gap) {
    return strcmp(gap->kind, GAP_PAUSED) == 0 || strcmp(gap->kind, GAP_STOPPED) == 0 ||
           strcmp(gap->kind, GAP_SUSPENDED) == 0;
}

/* The span begins with its end, so that a sorted array finds the first that ends after a time. */
typedef struct Interruption {
    int64_t end_ns, start_ns;
} Interruption;

static void add_part(Reader *reader, WaitSample wait, int64_t end_ns) {
    CaptureEvidence *evidence = &reader->capture->evidence;
    WaitSample *part = end_ns > wait.start_ns ? READER_APPEND(reader, evidence->wait_samples,
                                                              evidence->wait_sample_count)
                                              : NULL;

    wait.end_ns = end_ns;
    if (part)
        *part = wait;
}

void wait_samples_leave_out_gaps(Reader *reader) {
    const Capture *capture = reader->capture;
    CaptureEvidence *evidence = &reader->capture->evidence;
    _cleanup_(freep) Interruption *gaps =
        reader_check_memory(reader, calloc(capture->gap_count + 1, sizeof(*gaps)));
    size_t gap_count = 0;

    FOREACH_ARRAY (gap, capture->gaps, capture->gap_count) {
        if (!gaps || !interrupts_waits(gap))
            continue;
        if (gap_count && gap->start_ns <= gaps[gap_count - 1].end_ns)
            gaps[gap_count - 1].end_ns = MAX(gaps[gap_count - 1].end_ns, gap->end_ns);
        else
            gaps[gap_count++] = (Interruption){MAX(gap->start_ns, gap->end_ns), gap->start_ns};
    }
    if (!gap_count)
        return;

    _cleanup_(freep) WaitSample *waits = TAKE(evidence->wait_samples);
    size_t count = TAKE_AS(evidence->wait_sample_count, 0);
    FOREACH_ARRAY (wait, waits, count) {
        for (size_t i = SORTED_FIND(gaps, gap_count, wait->start_ns + 1);
             i < gap_count && gaps[i].start_ns < wait->end_ns && !reader->problem; i++) {
            add_part(reader, *wait, gaps[i].start_ns);
            wait->start_ns = gaps[i].end_ns;
        }
        add_part(reader, *wait, wait->end_ns);
    }
}
