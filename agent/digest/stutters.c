/* SPDX-License-Identifier: MIT */
#include "agent/digest/stutters.h"

#include "agent/analysis/summary.h"
#include "daemon/common/clock.h"

/* A window may never present again, and an unwinder may be gone. So a stutter waits at most
 * PATIENCE_NS for the frames after it and for its stacks. The frames before it are read for at most
 * LOOK_BACK_NS. */
#define PATIENCE_NS (30 * NS_PER_S)
#define LOOK_BACK_NS (300 * NS_PER_S)

/* Returns the time from which every series has enough frames to judge those at @time_ns. */
static int64_t context_start_ns(const Capture *capture, int64_t time_ns) {
    int64_t start_ns = time_ns;

    FOREACH_ARRAY (series, capture->series, capture->series_count) {
        size_t before = SORTED_FIND(series->presents, series->count, time_ns);

        if (before)
            start_ns =
                MIN(start_ns, series->presents[before - MIN(before, HITCH_CONTEXT_FRAMES)].time_ns);
    }
    return start_ns;
}

/* Returns how far the unwinder has come. It works in order, and may be far behind the frames. */
static int64_t evidence_end_ns(const CaptureEvidence *evidence) {
    return MAX(evidence->stall_count ? evidence->stalls[evidence->stall_count - 1].end_ns : 0,
               evidence->checkup_count ? evidence->checkups[evidence->checkup_count - 1].end_ns
                                       : 0);
}

int stutters_count_new(StutterCount *count, const char *path, Reason *why) {
    _cleanup_(capture_clear) Capture capture = {};
    _cleanup_(summary_clear) Summary summary = {};
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

    if (capture_read_part(&capture, path, &(Part){count->resume_s}, NULL, why) < 0)
        return -ECANCELED;
    if (summary_compute(&summary, &capture) < 0)
        return reason_out_of_memory(why);

    int64_t until_ns = MIN(context_start_ns(&capture, now_ns), evidence_end_ns(&capture.evidence));
    until_ns = MAX(until_ns, MAX(count->until_ns, now_ns - PATIENCE_NS));
    FOREACH_ARRAY (each, summary.groups.hitches, summary.groups.hitch_count) {
        const Hitch *hitch = *each;

        if (hitch_is_stutter(hitch) && hitch->span.end_ns >= count->until_ns &&
            hitch->span.end_ns < until_ns)
            count->stutters[hitch_culprit(hitch)->cause]++;
    }

    /* The next reading starts a millisecond early, so that rounding loses no frame. */
    int64_t resume_ns =
        MAX(context_start_ns(&capture, until_ns), until_ns - LOOK_BACK_NS) - NS_PER_MS;
    count->until_ns = until_ns;
    count->resume_s = (double)MAX(resume_ns - capture.head.info.start_ns, 0) / NS_PER_S;
    return 0;
}

void stutters_settle(StutterCount *count, const double totals[CAUSE_COUNT]) {
    int64_t missing = 0;

    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        missing += (int64_t)totals[cause] - (int64_t)count->stutters[cause];
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        int64_t more = MIN((int64_t)totals[cause] - (int64_t)count->stutters[cause], missing);

        if (more > 0) {
            count->stutters[cause] += more;
            missing -= more;
        }
    }
}
