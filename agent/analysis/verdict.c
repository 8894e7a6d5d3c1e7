/* SPDX-License-Identifier: MIT */
#include "agent/analysis/verdict.h"

#include <inttypes.h>
#include <string.h>

#include "agent/analysis/picks.h"
#include "agent/analysis/rate-limits.h"
#include "agent/analysis/vote.h"
#include "agent/capture/software.h"

#define CHECKUPS_MIN 8
#define UNEVEN_MIN 0.15

/* The words leave out a share that is smaller than this. */
#define WORDED_MIN 0.1

/* A share has a rate if this part of its stretches keep to it, within the deviation. */
#define ONE_RATE_MIN 0.8
#define ONE_RATE_DEVIATION 0.05

#define CLAUSE_SIZE 160

#define JUDGE(judgement, word, ...)         \
    ({                                      \
        Judgement *made = (judgement);      \
        made->kind = (word);                \
        FORMAT(made->message, __VA_ARGS__); \
    })

static const struct {
    const char *name, *clause;
} limit_words[LIMIT_COUNT] = {
    [LIMIT_UNKNOWN] = {"unknown", "limited by no single thing"},
    [LIMIT_CAP] = {"cap", "capped"},
    [LIMIT_VSYNC] = {"vsync", "held by vsync"},
    [LIMIT_GPU] = {"gpu", "limited by the GPU or the display"},
    [LIMIT_CPU] = {"cpu", "CPU-bound"},
    [LIMIT_SCHEDULING] = {"scheduling", "kept waiting for a CPU"},
    [LIMIT_IO] = {"io", "limited by reads or writes"},
};

const char *limit_name(Limit limit) {
    return limit_words[limit].name;
}

static double find_rate(const StretchLimit *limits, size_t count, Limit limit) {
    double total_ms = 0;
    Vote vote = {};

    while (vote_goes_on(&vote))
        FOREACH_ARRAY (each, limits, count) {
            double leader_ms = limits[vote.leader].period_ms;
            bool agrees = fabs(each->period_ms - leader_ms) <= leader_ms * ONE_RATE_DEVIATION;

            if (each->limit == limit && vote_cast(&vote, agrees))
                vote.leader = each - limits;
            total_ms += vote.round == 2 && each->limit == limit && agrees ? each->period_ms : 0;
        }
    return (double)vote.in_favour >= (double)vote.ballots * ONE_RATE_MIN
               ? 1000 * (double)vote.in_favour / total_ms
               : NAN;
}

/* Finds the thread that was the busiest in over half of the share's stretches. */
static void find_thread(LimitShare *share, const StretchLimit *limits, size_t count) {
    size_t spinning = 0;
    Vote vote = {};

    while (vote_goes_on(&vote))
        FOREACH_ARRAY (each, limits, count)
            if (each->limit == share->limit && vote_cast(&vote, each->thread.tid == vote.leader))
                vote.leader = each->thread.tid;
    FOREACH_ARRAY (each, limits, vote_is_won(&vote) ? count : 0)
        if (each->limit == share->limit && each->thread.tid == vote.leader) {
            share->tid = vote.leader;
            share->running += each->thread.running / (double)vote.in_favour;
            share->runnable += each->thread.runnable / (double)vote.in_favour;
            spinning += each->spins;
        }
    share->spins = share->limit == LIMIT_CAP && 2 * spinning > vote.ballots;
}

static const char *find_rival(const Stretches *stretches, const StretchLimit *limits) {
    size_t starved = 0, seen = 0;
    Picks picks = {};

    FOREACH_ARRAY (each, limits, stretches->count)
        starved += each->limit == LIMIT_SCHEDULING;
    FOREACH_ARRAY (each, limits, stretches->count)
        if (each->limit == LIMIT_SCHEDULING && seen++ % (starved / PICKS_MAX + 1) == 0)
            picks.items[picks.count++] = &stretches->items[each - limits];
    return picks_rival(&picks, &(Picks){}, stretches->capture);
}

static int compare_shares(const void *left, const void *right) {
    const LimitShare *a = left, *b = right;

    return COMPARE(b->part, a->part) ?: COMPARE(b->limit, a->limit);
}

static void add_shares(Verdict *verdict, const Stretches *stretches, const StretchLimit *limits) {
    double time_ms[LIMIT_COUNT] = {}, total_ms = 0;

    FOREACH_ARRAY (stretch, stretches->items, stretches->count) {
        time_ms[limits[stretch - stretches->items].limit] += stretch->time_ms;
        total_ms += stretch->time_ms;
    }
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++) {
        LimitShare share = {limit, time_ms[limit] / total_ms, NAN};

        if (!(share.part > 0))
            continue;
        find_thread(&share, limits, stretches->count);
        if (limit_holds_rate(limit))
            share.fps = find_rate(limits, stretches->count, limit);
        if (limit == LIMIT_SCHEDULING)
            share.rival = find_rival(stretches, limits);
        verdict->shares[verdict->share_count++] = share;
    }
    qsort(verdict->shares, verdict->share_count, sizeof(LimitShare), compare_shares);
    verdict->limit = verdict->shares->limit;
}

/* Returns words such as " at 60 fps", or none for a limit that has no rate. */
static const char *rate_words(char out[CLAUSE_SIZE], const LimitShare *share) {
    if (isnan(share->fps))
        return limit_holds_rate(share->limit) ? " at a changing rate" : "";
    snprintf(out, CLAUSE_SIZE, share->fps < 10 ? " at %.2g fps" : " at %.0f fps", share->fps);
    return out;
}

/* Returns how many shares the brief names. */
static size_t word_brief(Verdict *verdict) {
    size_t count = 0;

    while (count < verdict->share_count && verdict->shares[count].part >= WORDED_MIN)
        count++;
    for (size_t i = 0; i < count && (count > 1 || verdict->limit); i++) {
        const LimitShare *share = &verdict->shares[i];
        size_t used = strlen(verdict->brief);
        char time[CLAUSE_SIZE] = "";

        if (count > 1)
            FORMAT(time, " for %.0f%%%s", 100 * share->part, i ? "" : " of the run");
        snprintf(verdict->brief + used, sizeof(verdict->brief) - used, "%s%s%s%s",
                 !i              ? ""
                 : i + 1 < count ? ", "
                                 : " and ",
                 limit_words[share->limit].clause, rate_words((char[CLAUSE_SIZE]){}, share), time);
    }
    return count;
}

/* Words the limit that held for nearly all of the run. */
static void word_only_share(Judgement *pace, const LimitShare *share,
                            const CaptureEvidence *evidence) {
#define SAY(...) JUDGE(pace, limit_name(share->limit), __VA_ARGS__)
    const char *name = evidence_thread_name(evidence, share->tid);
    const char *rate = rate_words((char[CLAUSE_SIZE]){}, share);
    double busy = 100 * fmin(share->running + share->runnable, 1);
    char thread[THREAD_TEXT_SIZE + 8];

    FORMAT(thread, "%s%s", name[0] ? "thread " : "a thread", name);
    if (share->spins)
        SAY("It is held%s by a frame cap or vsync that keeps %s spinning.", rate, thread);
    else if (limit_holds_rate(share->limit))
        SAY("It is held%s by %s.", rate, share->limit == LIMIT_CAP ? "a frame cap" : "vsync");
    else if (share->limit == LIMIT_GPU)
        SAY("It mostly waits for the GPU or the display.");
    else if (share->limit == LIMIT_IO)
        SAY("It mostly waits for reads or writes.");
    else if (share->limit && !share->tid)
        SAY("It is %s, now in one thread and now in another.", limit_words[share->limit].clause);
    else if (share->limit == LIMIT_CPU)
        SAY("It is CPU-bound: %s is busy %.0f%% of the time.", thread, busy);
    else if (share->limit == LIMIT_SCHEDULING)
        SAY("It is kept waiting for a CPU: %s is ready to run but has none for %.0f%% of the "
            "time%s%s%s.",
            thread, 100 * share->runnable, share->rival ? ", while " : "", share->rival ?: "",
            share->rival ? " runs" : "");
    else if (!name[0])
        SAY("No single thing sets the pace, and no thread is usually the busiest.");
    else
        SAY("No single thing sets the pace: its busiest thread, %s, is busy %.0f%% of the time.",
            name, busy);
}

static int judge_pace(Verdict *verdict, const Stretches *stretches, double cpu_percent) {
    double checkups = 0;

    FOREACH_ARRAY (stretch, stretches->items, stretches->count)
        checkups += stretch->findings.checkups;
    if (checkups < CHECKUPS_MIN) {
        JUDGE(&verdict->pace, limit_name(LIMIT_UNKNOWN),
              "The run is too short to tell what sets the pace (needs over a second of "
              "steady drawing).");
        return 0;
    }

    _cleanup_(freep) StretchLimit *limits = limits_find(stretches, cpu_percent);
    if (!limits)
        return -ENOMEM;
    add_shares(verdict, stretches, limits);
    if (word_brief(verdict) > 1)
        JUDGE(&verdict->pace, limit_name(verdict->limit), "It is %.*s.", JUDGEMENT_SIZE - 8,
              verdict->brief);
    else
        word_only_share(&verdict->pace, verdict->shares, &stretches->capture->evidence);
    return 0;
}

static void add_warnings(Verdict *verdict, const Capture *capture, const SurfaceSummary *surface) {
#define WARN(...) JUDGE(&verdict->warnings[verdict->warning_count++], __VA_ARGS__)
    const CaptureEvidence *evidence = &capture->evidence;

    verdict->draws_in_software = capture_draws_in_software(capture);
    if (verdict->draws_in_software)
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

int verdict_reach(Verdict *verdict, const Stretches *stretches, const SurfaceSummary *surface,
                  double cpu_percent) {
    *verdict = (Verdict){};
    add_warnings(verdict, stretches->capture, surface);
    if (stretches->capture->head.info.via == VIA_IMPORT)
        JUDGE(&verdict->pace, limit_name(LIMIT_UNKNOWN), "A log does not tell what sets the pace.");
    else if (surface && surface->stats.timed)
        return judge_pace(verdict, stretches, cpu_percent);
    return 0;
}
