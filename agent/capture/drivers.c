/* SPDX-License-Identifier: MIT */
#include "agent/capture/drivers.h"

#include <fnmatch.h>
#include <string.h>

static bool is_within(int64_t time_ns, Span span) {
    return time_ns >= span.start_ns && time_ns <= span.end_ns;
}

/* Returns for each function whether it is on a stack from the time @work, or NULL. */
static bool *find_seen_functions(const CaptureEvidence *evidence, Span work) {
    _cleanup_(freep) bool *is_seen = calloc(evidence->stack_count + 1, sizeof(bool));
    bool *functions = is_seen ? calloc(evidence->function_count + 1, sizeof(bool)) : NULL;

    if (!functions)
        return NULL;

    FOREACH_ARRAY (sample, evidence->samples, evidence->sample_count)
        is_seen[sample->stack] |= is_within(sample->time_ns, work);
    FOREACH_ARRAY (wait, evidence->waits, evidence->wait_count)
        is_seen[wait->stack] |= is_within(wait->start_ns, work);
    FOREACH_ARRAY (checkup, evidence->checkups, evidence->checkup_count)
        is_seen[checkup->stack] |= is_within(checkup->end_ns, work);

    for (size_t stack = evidence->stack_count; stack-- > 1;) {
        is_seen[evidence->stacks[stack].caller] |= is_seen[stack];
        functions[evidence->stacks[stack].function] |= is_seen[stack];
    }
    return functions;
}

static bool has_seen_file(const CaptureEvidence *evidence, const bool *is_seen, const char *file) {
    for (size_t i = 0; is_seen && i < evidence->function_count; i++)
        if (is_seen[i] && strcmp(evidence->functions[i].module, file) == 0)
            return true;
    return false;
}

bool capture_ran_in_file(const Capture *capture, Span work, const char *file) {
    _cleanup_(freep) bool *is_seen = find_seen_functions(&capture->evidence, work);

    return has_seen_file(&capture->evidence, is_seen, file);
}

BuildSet capture_find_working_drivers(const Capture *capture, Span work) {
    _cleanup_(freep) bool *is_seen = find_seen_functions(&capture->evidence, work);
    BuildSet loaded = 0, seen = 0;

    for (size_t i = 0; i < capture->build_count; i++) {
        const Build *build = &capture->builds[i];

        if (!build->is_driver || build->is_dormant)
            continue;
        loaded |= 1U << i;
        seen |= (BuildSet)has_seen_file(&capture->evidence, is_seen, build->file) << i;
    }
    return seen ?: loaded;
}

BuildSet capture_filter_drivers(const Capture *capture, BuildSet drivers, const char *pattern) {
    for (size_t i = 0; i < capture->build_count; i++)
        if (fnmatch(pattern, capture->builds[i].file, FNM_EXTMATCH) != 0)
            drivers &= ~(1U << i);
    return drivers;
}

Span capture_drawing_span(const Capture *capture) {
    Span drawing = {INT64_MAX, 0};

    FOREACH_ARRAY (series, capture->series, capture->series_count)
        if (series->count)
            drawing = (Span){MIN(drawing.start_ns, series->presents->time_ns),
                             MAX(drawing.end_ns, series->presents[series->count - 1].time_ns)};
    return drawing;
}

bool capture_has_thread(const Capture *capture, const char *pattern, int64_t cpu_ns) {
    FOREACH_ARRAY (thread, capture->evidence.threads, capture->evidence.thread_count)
        if (thread->cpu_ns >= cpu_ns && fnmatch(pattern, thread->name, FNM_EXTMATCH) == 0)
            return true;
    return false;
}
