/* SPDX-License-Identifier: MIT */
/* Checks a log's frames against its clock, and places them in time. Spreadsheets round the clock,
 * so all figures come from the frame times alone. The clock only tells where frames are missing. */
#include "agent/import/log.h"

#include <math.h>

#include "agent/import/sheet.h"
#include "daemon/common/clock.h"

#define LENGTH_MAX_NS (86400.0 * NS_PER_S)
#define SPAN_MAX_NS (3650 * LENGTH_MAX_NS)

/* The clock may run ahead of consecutive frames, or behind them, by this factor. */
#define PACE_FACTOR 1.25

/* With --exclude_dropped, PresentMon may log as few as one frame in this many. */
#define DROPPED_FACTOR 100

/* A logger reads its clock a little after the present. */
#define HOLE_MIN_NS (2.0 * NS_PER_MS)

/* Returns 0 if most of the clock's steps lie between @least and @most times the time of their
 * frames, and otherwise the line of the first step that does not. Frames are gathered into steps
 * that are long enough to outweigh rounding. */
static uint32_t find_misfit(const LoggedChain *chain, double least, double most) {
    const LoggedFrame *from = chain->frames;
    uint32_t line = 0;
    double sum_ns = 0;
    long votes = 0;

    FOREACH_ARRAY (frame, chain->frames + 1, chain->count - 1) {
        double step_ns = frame->end_ns - from->end_ns;

        sum_ns += frame->length_ns;
        if (fmax(step_ns, sum_ns) < 8.0 * (frame->slack_ns + from->slack_ns))
            continue;

        bool misfits = step_ns < sum_ns * least || step_ns > sum_ns * most;
        votes += (frame - from) * (misfits - (!misfits && !isnan(step_ns)));
        line = line ?: misfits ? frame->line : 0;
        from = frame;
        sum_ns = 0;
    }
    return votes > 1 ? line : 0;
}

/* MangoHud times its first frame from the machine's start, and may log that several times. */
static void drop_early(FrameLog *log, LoggedChain *chain) {
    while (log->early < chain->count &&
           chain->frames[log->early].length_ns > chain->frames[log->early].end_ns + NS_PER_S)
        log->early++;
    chain->count -= log->early;
    memmove(chain->frames, chain->frames + log->early, chain->count * sizeof(LoggedFrame));
}

/* With --qpc_time_ms, PresentMon 2.3.1 has milliseconds in TimeInSeconds. */
static void mend_seconds(const FrameLog *log) {
    bool are_milliseconds = log->clock && strcmp(log->clock, "TimeInSeconds") == 0, fit = true;

    FOREACH_ARRAY (chain, log->chains, log->chain_count) {
        fit &= !find_misfit(chain, 0, DROPPED_FACTOR);
        are_milliseconds &= !find_misfit(chain, 1000 / PACE_FACTOR, 1000 * PACE_FACTOR);
    }
    FOREACH_ARRAY (chain, log->chains, are_milliseconds && !fit ? log->chain_count : 0)
        FOREACH_ARRAY (frame, chain->frames, chain->count) {
            frame->end_ns /= 1000;
            frame->slack_ns /= 1000;
        }
}

/* Only the chain that @is_longest is checked against the clock, because the log may have just a few
 * scattered frames of a hidden window. */
static int check(const FrameLog *log, LoggedChain *chain, bool is_longest, Reason *why) {
    double sum_ns = 0;

    FOREACH_ARRAY (frame, chain->frames, chain->count) {
        frame->length_ns = fmax(round(frame->length_ns), 1);
        if (frame->length_ns > LENGTH_MAX_NS || (sum_ns += frame->length_ns) > SPAN_MAX_NS ||
            fabs(frame->end_ns) > SPAN_MAX_NS)
            return refuse_line(why, log->path, frame->line,
                               "its %s; a spreadsheet may have taken a decimal point for a "
                               "thousands separator",
                               frame->length_ns > LENGTH_MAX_NS ? "frame takes over a day"
                                                                : "time is over ten years");
    }

    uint32_t line =
        log->is_mangohud || !is_longest ? 0 : find_misfit(chain, 1.0 / 3, DROPPED_FACTOR);
    if (line)
        return refuse_line(why, log->path, line,
                           "its frame time does not fit the step in %s, nor does that of "
                           "most rows; a spreadsheet may have taken decimal points for "
                           "thousands separators",
                           log->clock);
    chain->is_sampled = find_misfit(chain, 1 / PACE_FACTOR, PACE_FACTOR);

    FOREACH_ARRAY (frame, chain->frames + 1, chain->is_sampled ? 0 : chain->count - 1)
        if (frame->length_ns > NS_PER_S + 2 * (frame->end_ns - frame[-1].end_ns + frame->slack_ns +
                                               frame[-1].slack_ns))
            return refuse_line(why, log->path, frame->line,
                               "its frame time is far longer than the step in %s; a "
                               "spreadsheet may have turned it into a date",
                               log->clock);
    return 0;
}

/* Returns how far the clock of @frame is ahead of @end_ns, beyond what rounding can explain. */
static double lead_of(const LoggedFrame *frame, double end_ns) {
    return frame->end_ns - frame->slack_ns - end_ns;
}

/* A gap in a capture applies to all of its surfaces. Missing frames can therefore become a gap only
 * in a chain that @is_alone in its process. */
static void place(LoggedChain *chain, bool is_alone) {
    double end_ns =
        isnan(chain->frames->end_ns) ? 0 : chain->frames->end_ns - chain->frames->length_ns;
    double last_lead_ns = NAN;

    FOREACH_ARRAY (frame, chain->frames, chain->count) {
        if (chain->is_sampled) {
            frame->end_ns = end_ns = fmax(round(frame->end_ns), round(end_ns) + 1);
            continue;
        }

        /* Frames are missing where the clock jumps ahead and stays ahead. */
        end_ns = round(end_ns) + frame->length_ns;
        double lead_ns = lead_of(frame, end_ns), lasting_ns = lead_ns;
        if (frame + 1 < chain->frames + chain->count)
            lasting_ns = MIN(lead_of(frame + 1, end_ns + frame[1].length_ns), lead_ns);

        double hole_ns = round(lasting_ns - last_lead_ns);
        if (hole_ns > fmax(HOLE_MIN_NS, frame->length_ns / 2)) {
            chain->first_hole_line = chain->holes++ ? chain->first_hole_line : frame->line;
            end_ns += is_alone ? hole_ns : 0;
        }
        last_lead_ns = frame->end_ns + frame->slack_ns - end_ns;
        frame->end_ns = end_ns;
    }
}

int log_align(FrameLog *log, Reason *why) {
    if (log->is_mangohud)
        drop_early(log, log->chains);
    if (!log->chains->count)
        return reason_set(why, REASON_IMPORT_NO_FRAMES,
                          "every frame in %s began long before the log did", log->path);
    mend_seconds(log);

    FOREACH_ARRAY (chain, log->chains, log->chain_count) {
        size_t fellows = 0, longer = 0;

        FOREACH_ARRAY (other, log->chains, log->chain_count) {
            fellows += chains_share_process(chain, other);
            longer += other->count > chain->count;
        }
        if (check(log, chain, !longer, why) < 0)
            return -ECANCELED;
        place(chain, fellows == 1);
    }
    return 0;
}
