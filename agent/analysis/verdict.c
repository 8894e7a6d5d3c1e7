/* SPDX-License-Identifier: MIT */
#include "agent/analysis/verdict.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "agent/analysis/vote.h"
#include "daemon/common/clock.h"

#define CHECKUPS_MIN 8
#define BOUND_MIN 0.85
#define STEADY_MIN 0.7
#define UNEVEN_MIN 0.15

/* If a process uses less of a core than this, its pace is not set by threads that work in turn. */
#define MOSTLY_IDLE_PERCENT 70

#define JUDGE(judgement, word, ...)         \
    ({                                      \
        Judgement *made = (judgement);      \
        made->kind = (word);                \
        FORMAT(made->message, __VA_ARGS__); \
    })

/* A tally adds up what the checkups found outside pauses. */
typedef struct Tally {
    size_t count, waits[CAUSE_COUNT];
    double time_ns, busy_ns;
    uint32_t busiest;
} Tally;

static bool is_steady_checkup(const SurfaceSummary *surface, const Checkup *checkup) {
    const Series *series = surface->series;
    const Hitches *hitches = &surface->hitches;
    size_t first = SORTED_FIND(hitches->items, hitches->count, checkup->start_ns);
    const Hitch *running = hitches_at(hitches, checkup->end_ns);
    double lost_ms = 0;

    if (running && !hitch_is_stutter(running))
        return false;
    for (size_t i = first; i < hitches->count && hitches->items[i].span.start_ns < checkup->end_ns;
         i++)
        lost_ms += hitches->items[i].lost_ms;
    return checkup->end_ns > checkup->start_ns &&
           checkup->start_ns >= series->presents[0].time_ns &&
           checkup->end_ns <= series->presents[series->count - 1].time_ns &&
           lost_ms * NS_PER_MS < (double)(checkup->end_ns - checkup->start_ns) / 2;
}

/* Returns the thread that was the busiest in over half of the checkups, or 0. */
static uint32_t find_busiest(const CaptureEvidence *evidence, const SurfaceSummary *surface) {
    Vote vote = {};

    while (vote_goes_on(&vote))
        FOREACH_ARRAY (checkup, evidence->checkups, evidence->checkup_count)
            if (is_steady_checkup(surface, checkup) &&
                vote_cast(&vote, checkup->busiest == vote.leader))
                vote.leader = checkup->busiest;
    return vote_is_won(&vote) ? vote.leader : 0;
}

static Tally tally_checkups(const CaptureEvidence *evidence, const SurfaceSummary *surface) {
    Tally tally = {.busiest = find_busiest(evidence, surface)};

    FOREACH_ARRAY (checkup, evidence->checkups, evidence->checkup_count) {
        if (!is_steady_checkup(surface, checkup))
            continue;
        tally.count++;
        tally.waits[checkup->kind ? cause_of_wait(evidence, checkup->kind, checkup->stack)
                                  : CAUSE_CPU]++;
        tally.time_ns += (double)(checkup->end_ns - checkup->start_ns);
        tally.busy_ns += (double)checkup->busy_ns;
    }
    return tally;
}

/* Returns the wait that the thread was most often found in, if that was often enough to go by, or
 * else CAUSE_CPU. */
static Cause usual_wait(const Tally *tally) {
    Cause most = CAUSE_UNKNOWN;

    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (cause != CAUSE_CPU && tally->waits[cause] > tally->waits[most])
            most = cause;
    return tally->waits[most] >= MAX(tally->count / 4, 2) ? most : CAUSE_CPU;
}

static bool is_near_any(double fps, const double *rates, size_t count, double deviation) {
    FOREACH_ARRAY (rate, rates, count)
        if (fabs(fps - *rate) <= *rate * deviation)
            return true;
    return false;
}

static bool is_rasteriser(const char *thread) {
    return fnmatch("llvmpipe-*", thread, 0) == 0;
}

static bool draws_in_software(const CaptureEvidence *evidence) {
    FOREACH_ARRAY (thread, evidence->threads, evidence->thread_count)
        if (thread->cpu_ns && is_rasteriser(thread->name))
            return true;
    FOREACH_ARRAY (function, evidence->functions, evidence->function_count)
        if (function->role == CODE_DRIVER &&
            fnmatch("@(*swrast_dri|libvulkan_lvp|libvk_swiftshader).so", function->module,
                    FNM_EXTMATCH) == 0)
            return true;
    return false;
}

static void judge_pace(Verdict *verdict, const CaptureEvidence *evidence,
                       const SurfaceSummary *surface, double cpu_percent) {
    static const double refresh_rates[] = {30, 60,  120, 144, 165, 240, 40,  50,  72,  75, 85,
                                           90, 100, 160, 170, 175, 180, 200, 280, 360, 480};
    const size_t usual_caps = 6;
    Tally tally = tally_checkups(evidence, surface);
    const char *thread = evidence_thread_name(evidence, tally.busiest);
    double fps = 1000 / surface->stats.p50_ms, busy = tally.busy_ns / fmax(tally.time_ns, 1);
    bool steady = surface->steady_part >= STEADY_MIN,
         bound = busy >= BOUND_MIN && (tally.busiest || draws_in_software(evidence));
    Cause wait = usual_wait(&tally);
    bool in_driver = wait == CAUSE_PRESENT;

    /* Reading from the page cache keeps a thread busy, but still counts as reading. */
    bool mostly_reads = tally.waits[CAUSE_IO] * 2 > tally.count;

    if (tally.count < CHECKUPS_MIN) {
        JUDGE(&verdict->pace, "unknown",
              "The run is too short to tell what sets the pace (needs over a second of "
              "steady drawing).");
    } else if (wait == CAUSE_IO && (!bound || mostly_reads)) {
        JUDGE(&verdict->pace, "io", "It mostly waits for reads or writes.");
    } else if (bound && tally.busiest && steady &&
               is_near_any(fps, refresh_rates, usual_caps, 0.002)) {
        JUDGE(&verdict->pace, "cap",
              "It is held at %.0f fps by a frame cap or vsync that keeps thread %s spinning.", fps,
              thread);
    } else if (bound && tally.busiest && !is_rasteriser(thread)) {
        verdict->tid = tally.busiest;
        JUDGE(&verdict->pace, "cpu", "It is CPU-bound: thread %s is busy %.0f%% of the time.",
              thread, 100 * fmin(busy, 1));
    } else if (in_driver && !bound && steady && strcmp(surface->series->mode, "immediate") != 0 &&
               is_near_any(fps, refresh_rates, COUNT_OF(refresh_rates), 0.015)) {
        JUDGE(&verdict->pace, "vsync", "It is held at %.0f fps by vsync.", fps);
    } else if (in_driver || bound) {
        JUDGE(&verdict->pace, "gpu", "It mostly waits for the GPU or the display.");
    } else if (steady &&
               (wait == CAUSE_SLEEP || (wait == CAUSE_LOCK && cpu_percent < MOSTLY_IDLE_PERCENT))) {
        JUDGE(&verdict->pace, "cap", "It is held at %.0f fps by a frame cap.", fps);
    } else if (!tally.busiest) {
        JUDGE(&verdict->pace, "unknown",
              "No single thing sets the pace, and no thread is usually the busiest.");
    } else {
        JUDGE(&verdict->pace, "unknown",
              "No single thing sets the pace: its busiest thread, %s, is busy %.0f%% of the time.",
              thread, 100 * busy);
    }
}

void verdict_reach(Verdict *verdict, const Capture *capture, const SurfaceSummary *surface,
                   double cpu_percent) {
#define WARN(...) JUDGE(&verdict->warnings[verdict->warning_count++], __VA_ARGS__)
    const CaptureEvidence *evidence = &capture->evidence;

    *verdict = (Verdict){};
    if (capture->head.info.via == VIA_IMPORT)
        JUDGE(&verdict->pace, "unknown", "A log does not tell what sets the pace.");
    else if (surface && surface->stats.timed)
        judge_pace(verdict, evidence, surface, cpu_percent);

    if (draws_in_software(evidence))
        WARN("software-rendering",
             "It draws on the CPU, not on a GPU. `gfxmon about` shows which drivers work.");
    if (evidence->swapping_s)
        WARN("swapping",
             "For %" PRId64
             " s it read its memory back from swap. Close other programs, or add memory.",
             evidence->swapping_s);
    if (evidence->thermal_s)
        WARN("thermal-throttling",
             "For %" PRId64 " s the CPU was throttled because it was too hot. Check the cooling.",
             evidence->thermal_s);
    if (evidence->quota_s)
        WARN("quota-throttling",
             "For %" PRId64 " s it was throttled by the CPU quota of its control group. Raise "
             "CPUQuota, or the container's limit.",
             evidence->quota_s);
    if (surface && surface->uneven_part >= UNEVEN_MIN)
        WARN("uneven-pacing",
             "Long and short frames alternate, as with frame generation, so the long "
             "ones are not listed as stutters.");
}
