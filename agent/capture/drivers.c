/* SPDX-License-Identifier: MIT */
#include "agent/capture/drivers.h"

#include <string.h>

static bool is_within(int64_t time_ns, Span span) {
    return time_ns >= span.start_ns && time_ns <= span.end_ns;
}

BuildSet capture_find_working_drivers(const Capture *capture, Span work) {
    const CaptureEvidence *evidence = &capture->evidence;
    _cleanup_(freep) bool *is_seen = calloc(evidence->stack_count + 1, sizeof(bool));
    BuildSet loaded = 0, seen = 0;

    for (size_t i = 0; i < capture->build_count; i++)
        loaded |= (BuildSet)(capture->builds[i].is_driver && !capture->builds[i].is_dormant) << i;
    if (!is_seen)
        return loaded;

    FOREACH_ARRAY (sample, evidence->samples, evidence->sample_count)
        is_seen[sample->stack] |= is_within(sample->time_ns, work);
    FOREACH_ARRAY (wait, evidence->waits, evidence->wait_count)
        is_seen[wait->stack] |= is_within(wait->start_ns, work);
    FOREACH_ARRAY (checkup, evidence->checkups, evidence->checkup_count)
        is_seen[checkup->stack] |= is_within(checkup->end_ns, work);

    for (size_t stack = evidence->stack_count; stack-- > 1;) {
        const StackCall *call = &evidence->stacks[stack];

        is_seen[call->caller] |= is_seen[stack];
        for (size_t i = 0; is_seen[stack] && i < capture->build_count; i++)
            if (loaded >> i & 1 &&
                strcmp(evidence->functions[call->function].module, capture->builds[i].file) == 0)
                seen |= 1U << i;
    }
    return seen ?: loaded;
}
