/* SPDX-License-Identifier: MIT */
/* Finds what a comparison must say besides its metrics. A run that crashes halfway, or works five
 * times as hard under a frame cap, has the same average frame time as a good one.
 *
 * The margins here are wide, because these figures vary between like runs far more than a frame
 * time does, and one run per side cannot show by how much. docs/comparing.md lists them. */
#include "agent/analysis/comparison.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#define HANG_FACTOR 1.5
#define HANG_SLACK_S 1

#define HITCHES_FACTOR 2
#define HITCHES_SLACK_PART 0.01 /* of the time in frames, kept within the next two bounds */
#define HITCHES_SLACK_MIN_MS 100
#define HITCHES_SLACK_MAX_MS 900

#define CPU_FACTOR 2
#define CPU_SLACK_CORES 0.03
#define CPU_SLACK_MS 50 /* per run, because Linux counts CPU time in ticks */

/* Frames that are this much faster may cost more CPU time, even if the gain is within noise. */
#define FASTER_PERCENT 25

#define WALL_FACTOR 2
#define WALL_SLACK_S 0.25
#define STARTUP_SLACK_S 1
#define LAUNCHING_FACTOR 1.25
#define BETWEEN_KERNELS_SLACK_S 0.15

#define WINDOW_PERCENT_MIN 25

const char *const remark_kind_names[REMARK_KINDS] = {
    [REMARK_RECORDING] = "recording",
    [REMARK_SAMPLED] = "sampled",
    [REMARK_CPU_BUSY] = "cpu-busy",
    [REMARK_CUT_SHORT] = "cut-short",
    [REMARK_LOST_EVENTS] = "lost-events",
    [REMARK_CRASH] = "crash",
    [REMARK_EXIT_STATUS] = "exit-status",
    [REMARK_FAILED_COMMANDS] = "failed-commands",
    [REMARK_HANG] = "hang",
    [REMARK_HITCHES] = "hitches",
    [REMARK_CPU] = "cpu",
    [REMARK_WALL_TIME] = "wall-time",
    [REMARK_WINDOW] = "window",
};

/* Makes a remark about @run, or about the whole side if that is NULL. Of several remarks of one
 * kind, the worst is kept. */
_printf_(5) static void remark(Side *side, const RunDigest *run, RemarkKind kind,
                               double change_percent, const char *format, ...) {
    Remark *made = &side->remarks[kind];
    va_list arguments;

    if (made->text[0] && made->change_percent >= change_percent)
        return;
    made->change_percent = change_percent;
    if (run && side->count > 1)
        FORMAT(made->text, "Run %s of %c ", run->record.id, side->letter);
    else
        FORMAT(made->text, "%c ", side->letter);

    size_t used = strlen(made->text);
    va_start(arguments, format);
    vsnprintf(made->text + used, sizeof(made->text) - used, format, arguments);
    va_end(arguments);
}

static double percent_over(double value, double first) {
    return first > 0 ? 100 * (value / first - 1) : INFINITY;
}

/* Returns the reason why the recording ended before anyone wanted it to, or REASON_NONE. */
static ReasonCode find_breakdown(const CaptureHead *head) {
    ReasonCode end = head->end_ns ? reason_from_name(head->end_code) : REASON_RECORDER_DIED;

    return !head->recording &&
                   (end == REASON_DAEMON_STOPPED || reason_info(end)->level == LEVEL_ERROR)
               ? end
               : REASON_NONE;
}

static void check_recording(Side *side, const RunDigest *run) {
    ReasonCode breakdown = find_breakdown(&run->head);

    if (run->head.recording)
        remark(side, run, REMARK_RECORDING, 0, "is still being recorded.");
    if (run->record.is_sampled)
        remark(side, run, REMARK_SAMPLED, 0, SAMPLED_WORDS ".");
    if (!isnan(run->record.figures[run_statistics_of(FRAME_FIGURE_CPU_TIME)]) &&
        isnan(run->record.figures[run_statistics_of(FRAME_FIGURE_BLOCKED)]))
        remark(side, run, REMARK_CPU_BUSY, 0,
               "is PresentMon's log, whose running time includes waits outside the present call.");
    if (breakdown)
        remark(side, run, REMARK_CUT_SHORT, 0, "was cut short: its recording ended with %s.",
               reason_info(breakdown)->name);
    if (run->is_resumed)
        remark(side, run, REMARK_CUT_SHORT, 0,
               "was cut short: it has only what came after a break in the recording.");
    if (run->record.figures[RUN_LOST_EVENTS] > 0)
        remark(side, run, REMARK_LOST_EVENTS, 0,
               "has lost events, so its figures may leave something out.");
}

static bool was_asked_to_end(const ProgramExit *exit) {
    return exit->signal && !exit_is_crash(exit);
}

/* Some programs always exit with a status other than 0, and some end only when they are asked to.
 * So an ending is a fault only if it differs from A's. */
static void check_exit(Side *side, const RunDigest *run, const Side *first) {
    const ProgramExit *exit = &run->head.exit;
    bool is_usual = false, first_ends_itself = true;

    FOREACH_ARRAY (other, first->runs, first->count) {
        const ProgramExit *usual = &other->head.exit;

        is_usual |= usual->signal == exit->signal && usual->status == exit->status;
        first_ends_itself &= usual->time_ns && !was_asked_to_end(usual);
    }
    if (exit_is_crash(exit))
        remark(side, run, REMARK_CRASH, is_usual ? 0 : INFINITY, "crashed with signal %d.",
               (int)exit->signal);
    else if (was_asked_to_end(exit) && first_ends_itself)
        remark(side, run, REMARK_EXIT_STATUS, INFINITY,
               "was ended by signal %d, and A ended by itself.", (int)exit->signal);
    else if (exit->status && !is_usual)
        remark(side, run, REMARK_EXIT_STATUS, INFINITY, "ended with the status %d, unlike A.",
               (int)exit->status);
}

static bool is_hang_beside(double silence_s, double first_s) {
    return silence_s > first_s * HANG_FACTOR + HANG_SLACK_S;
}

static double most_of(const Side *side, RunFigure figure) {
    double most = NAN;

    FOREACH_ARRAY (run, side->runs, side->count)
        most = fmax(most, run->record.figures[figure]);
    return most;
}

/* Failed commands and hangs are faults even if only one run of a side has them. */
static void check_faults(Side *side, const RunDigest *run, const Side *first) {
    double failed = run->record.figures[RUN_FAILED_COMMANDS];
    double first_failed = fmax(most_of(first, RUN_FAILED_COMMANDS), 0);
    double after_s = run->record.figures[RUN_AFTER_LAST];
    double first_after_s = most_of(first, RUN_AFTER_LAST);

    if (failed > first_failed)
        remark(side, run, REMARK_FAILED_COMMANDS, percent_over(failed, first_failed),
               "had %.0f launches or transfers that failed, and A had %.0f.", failed, first_failed);
    if (is_hang_beside(after_s, first_after_s))
        remark(side, run, REMARK_HANG, percent_over(after_s, first_after_s),
               "hung: it went on for %.1f s after its last %s, and A for %.1f s.", after_s,
               run->head.frames ? "frame" : "launch", first_after_s);
}

/* A window that stops early proves nothing if A closes one of its windows early too. */
static void check_stopped_window(Side *side, const RunDigest *run, const Side *first) {
    double early_s = run->costs[COST_STOPPED_EARLY_S], first_s = first->costs[COST_STOPPED_EARLY_S];

    if (first_s < HANG_SLACK_S && is_hang_beside(early_s, first_s))
        remark(side, run, REMARK_HANG, percent_over(early_s, first_s),
               "hung in one window: another went on for %.1f s after its last frame, and in A for "
               "%.1f s.",
               early_s, first_s);
}

/* A freeze between one window's last frame and the next window's first is in no frame time. */
static void check_blank(Side *side, const Side *first) {
    double blank_s = side->costs[COST_BLANK_S], first_s = fmax(first->costs[COST_BLANK_S], 0);

    if (is_hang_beside(blank_s, first_s))
        remark(side, NULL, REMARK_HITCHES, percent_over(blank_s, first_s),
               "froze: it drew nothing for %.1f s between two windows, and A for %.1f s.", blank_s,
               first_s);
}

/* Returns the length of the time for which a side's stutters are known. */
static double stuttering_ms(const Side *side) {
    return 1000 * fmin(side->figures[RUN_WORKING], side->figures[RUN_DETAIL]);
}

static void check_hitches(Side *side, const Side *first) {
    double lost_ms = side->figures[RUN_OWN_LOST_MS], time_ms = stuttering_ms(side);
    double scale = fmax(time_ms / stuttering_ms(first), 1);
    double first_ms = first->figures[RUN_OWN_LOST_MS] * scale;
    double slack_ms =
        fmin(fmax(time_ms * HITCHES_SLACK_PART, HITCHES_SLACK_MIN_MS), HITCHES_SLACK_MAX_MS);

    /* Many short stutters have already shown in the stutter rate, so less slack is needed. */
    if (side->differences[METRIC_STUTTERS].finding == FINDING_WORSE)
        slack_ms = HITCHES_SLACK_MIN_MS / 2.0;

    /* One stutter may be chance. And on a busy machine, stutters without a known cause are often
     * the doing of other programs too. */
    slack_ms += side->costs[COST_CHANCE_HITCH_MS] + side->figures[RUN_LOST_MS] - lost_ms;

    /* A's stutters may be just as long, and only have spent more of their time waiting for a
     * CPU. */
    if (lost_ms > fmax(first_ms * HITCHES_FACTOR, first->figures[RUN_LOST_MS] * scale) + slack_ms)
        remark(side, NULL, REMARK_HITCHES, percent_over(lost_ms, first_ms),
               "has gained hitches: it lost %.0f ms to stutters of its own, and A lost "
               "%.0f ms in the same time.",
               lost_ms, first_ms);
}

/* A dip is held against A's slowest second and not against A's dips, because the same scene can be
 * a dip in one run and just fail to be one in the next. */
static void check_dip(Side *side, const Side *first) {
    double frame_ms = side->costs[COST_DIP_FRAME_MS], time_ms = side->costs[COST_DIP_MS];
    double first_ms = first->costs[COST_SLOWEST_FRAME_MS];

    if (frame_stands_out(frame_ms, first_ms) && time_ms * (1 - first_ms / frame_ms) >= FREEZE_MS)
        remark(
            side, NULL, REMARK_HITCHES, percent_over(frame_ms, first_ms),
            "has gained a dip: it ran at %.1f fps for %.1f s, and A at %.1f fps in its slowest second.",
            1000 / frame_ms, time_ms / 1000, 1000 / first_ms);
}

/* More CPU time is a fair price for faster frames, so it is remarked on only if they are no
 * faster. */
static void check_cpu(Side *side, const Side *first) {
    const Difference *average = &side->differences[METRIC_AVERAGE];
    double cpu_ms = side->figures[RUN_FRAME_CPU_MS], first_ms = first->figures[RUN_FRAME_CPU_MS];
    double slack_ms = first->pools[METRIC_AVERAGE].value * CPU_SLACK_CORES +
                      CPU_SLACK_MS / side->figures[RUN_FRAMES];

    /* Work that lasts for a set time uses less CPU time where it had to wait for a CPU. */
    slack_ms += first->costs[COST_THREAD_WAIT_MS];
    if (isnan(cpu_ms) || isnan(first_ms)) {
        cpu_ms = side->costs[COST_THREAD_CPU_MS];
        first_ms = first->costs[COST_THREAD_CPU_MS];
    }
    if (average->finding != FINDING_BETTER && average->change_percent > -FASTER_PERCENT &&
        cpu_ms > first_ms * CPU_FACTOR + slack_ms)
        remark(side, NULL, REMARK_CPU, percent_over(cpu_ms, first_ms),
               "takes %.2f ms of CPU time per frame where A takes %.2f ms, and its "
               "frames are no faster.",
               cpu_ms, first_ms);
}

/* Tells whether the program itself decided how long each run took. The user decides that for an
 * attach, for a log, and for a run that they stop. */
static bool has_own_length(const Side *side, bool may_be_stopped) {
    FOREACH_ARRAY (run, side->runs, side->count) {
        const CaptureHead *head = &run->head;
        bool ended = reason_from_name(head->end_code) == REASON_PROGRAM_ENDED && !head->exit.signal;

        if (head->info.via == VIA_IMPORT || head->info.via == VIA_ATTACH ||
            !(ended || may_be_stopped))
            return false;
    }
    return true;
}

static void check_span(Side *side, double time_s, double first_s, const char *words) {
    if (time_s > first_s * WALL_FACTOR + WALL_SLACK_S)
        remark(side, NULL, REMARK_WALL_TIME, percent_over(time_s, first_s),
               "took %.1f s %s, and A %.1f s.", time_s, words, first_s);
}

/* Building kernels is left out, because it depends on the driver's cache. The working time is
 * checked separately, because a long start would hide that it has grown. */
static void check_wall_time(Side *side, const Side *first) {
    double building_s = side->costs[COST_BUILDING_S];

    check_span(side, side->figures[RUN_DURATION] - building_s,
               fmax(first->figures[RUN_DURATION] - first->costs[COST_BUILDING_S],
                    first->figures[RUN_WORKING]),
               building_s > 0 ? "besides building kernels" : "in all");
    check_span(side, side->figures[RUN_WORKING], first->figures[RUN_WORKING],
               "from its first frame or launch to its last");
}

/* The figures of frames leave the start-up out, so it is checked here. */
static void check_startup(Side *side, const Side *first) {
    double time_s = side->costs[COST_STARTUP_S], first_s = first->costs[COST_STARTUP_S];

    if (time_s > first_s * WALL_FACTOR + STARTUP_SLACK_S)
        remark(side, NULL, REMARK_WALL_TIME, percent_over(time_s, first_s),
               "took %.1f s from a window's first frame to steady drawing, and A %.1f s.", time_s,
               first_s);
}

/* Transfers and the host's work can slow a job down while its kernels take as long as ever. */
static void check_between_kernels(Side *side, const Side *first) {
    double time_s = side->costs[COST_LAUNCHING_S], first_s = first->costs[COST_LAUNCHING_S];
    double between_s = side->costs[COST_BETWEEN_KERNELS_S];
    double first_between_s = first->costs[COST_BETWEEN_KERNELS_S];

    if (time_s > first_s * LAUNCHING_FACTOR &&
        between_s > first_between_s * WALL_FACTOR + BETWEEN_KERNELS_SLACK_S)
        remark(side, NULL, REMARK_WALL_TIME, percent_over(time_s, first_s),
               "spent %.2f s between its kernels, and A %.2f s.", between_s, first_between_s);
}

/* Pools one window of each run. The pool is empty unless every run has @count windows and @window
 * is not its main one. */
static Pool pool_window(const Side *side, size_t window, size_t count) {
    Pool pool = {};

    FOREACH_ARRAY (run, side->runs, side->count) {
        if (run->windows.count != count || run->windows.main == window)
            return (Pool){};
        pool_add(&pool, &run->windows.averages[window]);
    }
    return pool;
}

static void check_other_windows(Side *side, const Side *first) {
    size_t count = first->runs->windows.count;

    for (size_t window = 0; window < count; window++) {
        Pool before = pool_window(first, window, count), after = pool_window(side, window, count);
        Difference difference = difference_of(&before, &after, METRIC_AVERAGE);

        if (difference.finding == FINDING_WORSE && difference.change_percent > WINDOW_PERCENT_MIN)
            remark(side, NULL, REMARK_WINDOW, difference.change_percent,
                   "takes %.2f ms a frame in window %zu of %zu, and A %.2f ms.", after.value,
                   window + 1, count, before.value);
    }
}

void remarks_make(Side *side, const Side *first) {
    FOREACH_ARRAY (run, side->runs, side->count) {
        check_recording(side, run);
        check_exit(side, run, first);
        check_faults(side, run, first);
        check_stopped_window(side, run, first);
    }
    if (side_is_sampled(side) || side_is_sampled(first))
        return;
    check_hitches(side, first);
    check_dip(side, first);
    check_blank(side, first);
    check_cpu(side, first);
    check_other_windows(side, first);
    if (has_own_length(first, false) && has_own_length(side, true)) {
        check_wall_time(side, first);
        check_startup(side, first);
        check_between_kernels(side, first);
    }
}
