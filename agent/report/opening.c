/* SPDX-License-Identifier: MIT */
#include "agent/report/opening.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "agent/analysis/losses.h"
#include "agent/analysis/work.h"
#include "agent/report/annotations.h"
#include "agent/report/collections.h"
#include "agent/report/dips.h"
#include "agent/report/groups.h"
#include "agent/report/wall.h"

/* A run is shown as bad if it lost this share of its time. */
#define LOST_SHARE_BAD 0.02

/* A loss leads the report if it has this share of the run, but the time that it needs stays within
 * these limits. Below that, what sets the pace matters more. */
#define NOTABLE_SHARE 0.001
#define NOTABLE_MS_MIN 20
#define NOTABLE_MS_MAX 100

/* A lock is told if the waits for it add up to this part of the run's length. */
#define LOCK_SHARE_TOLD 0.1

/* A profile leads with a wait if its CPU time is less than this part of the run's length. */
#define RUNNING_SHARE_TOLD 0.1

/* A function or a rival stands for its cause if it has this share of what the cause lost. */
#define LEADING_SHARE_MIN 0.6

/* If the stutters of unknown cause lost this many times as much as the main cost, the thing to do
 * is to get more evidence. */
#define DOUBT_FACTOR 4

/* Garbage collection leads a profile without frames if its pauses have this share of the time. */
#define COLLECTING_PERCENT_MIN 10

/* A longer name is cut short, so that the lines fit a notification. */
#define NAME_SHOWN 200

#define DURATION(seconds) words_for_duration((char[UNIT_TEXT_SIZE]){0}, seconds)
#define MILLISECONDS(ms) DURATION((ms) / 1000)
#define SHORTENED(name) shorten((char[NAME_SHOWN + sizeof("…")]){0}, name)

static const char *words_for_duration(char out[UNIT_TEXT_SIZE], double seconds) {
    long long whole = llround(seconds);

    if (seconds < 1)
        snprintf(out, UNIT_TEXT_SIZE, "%.0f ms", seconds * 1000);
    else if (whole < 120)
        snprintf(out, UNIT_TEXT_SIZE, "%.1f s", seconds);
    else if (whole < 3600)
        snprintf(out, UNIT_TEXT_SIZE, "%lld min %lld s", whole / 60, whole % 60);
    else
        snprintf(out, UNIT_TEXT_SIZE, "%lld h %lld min", whole / 3600, whole / 60 % 60);
    return out;
}

static const char *shorten(char *out, const char *name) {
    text_escape(out, NAME_SHOWN, name);
    if (strlen(out) < strlen(name))
        memcpy(out + strlen(out), "…", sizeof("…"));
    return out;
}

/* Appends a title as the middle of a sentence. A word such as "CPU" keeps its capitals. */
static void say_title(char *out, const char *title) {
    say(out, "%c%s", isupper((unsigned char)title[1]) ? title[0] : tolower((unsigned char)title[0]),
        SHORTENED(title + 1));
}

static const SurfaceSummary *leading_surface(const Summary *summary) {
    const SurfaceSummary *main = work_main_surface(summary);

    if (main && frame_stats_have_average(&main->stats))
        return main;
    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count)
        if (frame_stats_have_average(&surface->stats))
            return surface;
    return NULL;
}

/* The frames of a domain or of a sampled log need not follow each other. */
static double seconds_of_drawing(const Summary *summary, const SurfaceSummary *surface) {
    return surface->series->domain || summary->capture->head.info.via == VIA_IMPORT
               ? summary->duration_s
               : surface_timed_ms(surface) / 1000;
}

static void say_frames(char *out, const Summary *summary, const SurfaceSummary *surface) {
    const FrameStats *stats = &surface->stats;
    const char *domain = surface->series->domain;
    size_t stutters = summary->groups.stutter_count, dips = summary->dips.count;
    char time[UNIT_TEXT_SIZE];

    if (domain || isnan(stats->average_fps))
        say(out, "Its frames%s%s took %s on average", domain ? " of " : "", SHORTENED(domain ?: ""),
            units_of_time(time, stats->average_ms * NS_PER_MS));
    else
        say(out, "It %s at %.1f fps", summary->capture->head.recording ? "has run" : "ran",
            stats->average_fps);
    say(out, " for %s, with ", DURATION(seconds_of_drawing(summary, surface)));
    if (!domain && !isnan(stats->low_1_fps))
        say(out, "a 1%% low of %.1f fps%s", stats->low_1_fps, dips ? ", " : " and ");
    if (dips)
        say(out, "%zu dip%s and ", dips, PLURAL(dips));
    if (stutters)
        say(out, "%zu stutter%s", stutters, PLURAL(stutters));
    else
        say(out, "no stutter");
    if (capture_has_minutes(summary->capture))
        say(out, " in the last %s", DURATION(summary_detail_s(summary)));
    say(out, ".");
}

static void say_launches(char *out, const Summary *summary) {
    const DeviceTime *all = &summary->compute.all_kernels;
    int64_t launches = summary->capture->head.launches;
    char time[UNIT_TEXT_SIZE];

    say(out, "%sIt made %" PRId64 " kernel launch%s in %s", out[0] ? " " : "", launches,
        launches == 1 ? "" : "es", DURATION(summary->duration_s));
    if (all->total_ns > 0)
        say(out, ", which took %s%s", all->timing == TIMING_DEVICE ? "" : "at most ",
            units_of_time(time, all->total_ns));
    say(out, ".");
}

static void say_ending(char *out, const Summary *summary) {
    const CaptureHead *head = &summary->capture->head;
    bool has_failed = exit_is_failure(&head->exit);
    char words[EXIT_WORDS_SIZE];

    words_for_exit(words, &head->exit);
    if (summary->hang)
        say(out, head->recording ? " It has now hung for %s" : " Then it hung for %s",
            MILLISECONDS(summary->hang->duration_ms));
    if (has_failed)
        say(out, summary->hang ? ", and %s" : " Then it %s", words);
    if (summary->hang || has_failed)
        say(out, ".");
}

static void say_how_it_ran(Opening *opening, const Summary *summary) {
    const SurfaceSummary *surface = leading_surface(summary);
    const CaptureHead *head = &summary->capture->head;
    const Recurrence *compiles = &opening->compiles;
    char *out = opening->ran;

    if (surface)
        say_frames(out, summary, surface);
    if (summary->verdict.brief[0] && !opening->is_about_pace)
        say(out, " It was %s.", summary->verdict.brief);
    if (head->launches)
        say_launches(out, summary);
    else if (!surface && head->frames)
        say(out, "It drew %" PRId64 " frame%s in %s, and none has a frame time.", head->frames,
            PLURAL(head->frames), DURATION(summary->duration_s));
    else if (capture_is_only_profile(summary->capture))
        say(out, "It %s profiled for %s.", head->recording ? "has been" : "was",
            DURATION(summary->duration_s));
    else if (!surface)
        say(out, "It was not seen to draw a frame or launch a kernel in %s.",
            DURATION(summary->duration_s));
    say_ending(out, summary);

    if (compiles->kind == RECURRENCE_GONE_NOW)
        say(out, " %s %.0f stutters from shader compilation in the previous run did not recur.",
            losses_add_up(summary, CAUSE_COMPILE, NULL).stutters ? "Most of the" : "The",
            compiles->stutters);
}

/* Sets the advice, and ends the sentence on the cost with whose it is. */
static void conclude(Opening *opening, Remedy remedy) {
    static const char *const words[PARTIES] = {
        [PARTY_GAME] = "the game itself",
        [PARTY_DRIVER] = "the graphics driver",
        [PARTY_GAME_OR_DRIVER] = "the game or the graphics driver",
        [PARTY_PROGRAM] = "another program",
        [PARTY_MACHINE] = "the machine",
    };

    opening->advice = remedy;
    opening->whose = remedy_info(remedy.code)->party;
    if (opening->whose)
        say(opening->cost, " That is down to %s.", words[opening->whose]);
}

static void tell_hang(Opening *opening, const Summary *summary) {
    StutterGroup hang = group_of_one(&summary->capture->evidence, summary->hang);
    char title[SENTENCE_SIZE];

    words_for_group(title, summary->capture, &hang);
    if (hang.kind.cause || hang.kind.named) {
        say(opening->cost, "The cause of the hang was ");
        say_title(opening->cost, title);
        say(opening->cost, ".");
    } else {
        say(opening->cost, "The hang cost the most, and too little of it was seen to tell why.");
    }
    conclude(opening, remedy_for_group(summary, &opening->compiles, &hang));
    if (opening->whose != PARTY_MACHINE && opening->whose != PARTY_PROGRAM)
        opening->advice = remedy_make(REMEDY_HANG, NULL);
}

static double lost_ms_of(const Summary *summary) {
    return summary->groups.lost_ms + summary->dips.lost_ms;
}

static bool is_notable(const Summary *summary, double lost_ms) {
    return lost_ms >= fmin(fmax(NOTABLE_SHARE * 1000 * summary_detail_s(summary), NOTABLE_MS_MIN),
                           NOTABLE_MS_MAX);
}

static void say_counts(char *out, const Losses *losses) {
    if (losses->dips)
        say(out, "%zu dip%s%s", losses->dips, PLURAL(losses->dips),
            losses->stutters ? " and " : "");
    if (losses->stutters)
        say(out, "%zu stutter%s", losses->stutters, PLURAL(losses->stutters));
}

/* The cause's largest group or dip gives the advice. It gives the title too if those of its kind
 * lost most of the cause's time. */
static void tell_loss(Opening *opening, const Summary *summary, const Losses *total) {
    const StutterGroup *group = total->group;
    const Dip *dip =
        total->dip && (!group || total->dip->lost_ms > group->lost_ms) ? total->dip : NULL;
    StutterKind kind = dip ? dip_kind(&summary->capture->evidence, dip) : group->kind;
    Losses part = losses_add_up(summary, dip ? dip->cause : kind.cause, &kind);
    bool part_leads =
        part.lost_ms >= LEADING_SHARE_MIN * total->lost_ms && (dip || !group->is_rest);
    const Losses *told = part_leads ? &part : total;
    char title[SENTENCE_SIZE], *out = opening->cost;

    if (dip && dip->cause >= CAUSE_COUNT)
        words_for_dip_cause(title, summary->capture, dip);
    else
        words_for_group(title, summary->capture,
                        &(StutterGroup){part_leads ? kind : (StutterKind){kind.cause}});
    say(out, "%s lost the most time to ",
        losses_add_up(summary, CAUSE_UNKNOWN, NULL).lost_ms > total->lost_ms
            ? "Of what is explained, it"
            : "It");
    say_title(out, title);
    say(out, ": %s in ", MILLISECONDS(told->lost_ms));
    say_counts(out, told);
    if (dip && told->dips == 1 && !told->stutters)
        say(out, " from %.0f to %.*f fps", 1000 / dip->usual_ms, dip->frame_ms > 100,
            1000 / dip->frame_ms);
    if (!part_leads && kind.rival && kind.rival[0]) {
        say(out, ", %s of it", MILLISECONDS(part.lost_ms));
        say_rival(out, summary->capture, kind.rival);
    } else {
        say_second_cause(out, kind.cause, told->shares_ms, told->lost_ms);
    }
    say(out, ".");

    opening->is_about_dips = dip;
    opening->group = dip ? NULL : group;
    conclude(opening, dip ? remedy_for_dip(summary, &opening->compiles, dip)
                          : remedy_for_group(summary, &opening->compiles, group));
}

static void tell_kernel(Opening *opening, const Summary *summary) {
    const KernelSummary *first = summary->compute.kernels;
    char time[UNIT_TEXT_SIZE];

    if (summary->capture->computed.kernel_count && first->time.total_ns > 0)
        say(opening->cost, "The kernel %s cost the most: %s%s in %" PRId64 " launch%s.",
            SHORTENED(first->kernel->name), first->time.timing == TIMING_DEVICE ? "" : "at most ",
            units_of_time(time, first->time.total_ns), first->kernel->launches,
            first->kernel->launches == 1 ? "" : "es");
    else
        say(opening->cost, "Its kernels were counted, but not timed.");
    if (summary->advice.count) {
        opening->advice.has_names = true;
        COPY_STRING(opening->advice.text, summary->advice.items->message);
    }
}

static void tell_hotspot(Opening *opening, const Summary *summary) {
    char words[SENTENCE_SIZE];

    words_for_function(words, summary->hotspots->name, summary->hotspots->module);
    say(opening->cost, "Its busiest function is %s, with %.1f%% of the CPU time.", SHORTENED(words),
        100 * summary->hotspots->self / summary->profile.weight);
}

/* The CPU time of a program that seldom runs says little. */
static bool mostly_waits(const Summary *summary) {
    const Hotspot *first = summary->wall.spots;

    return summary->wall.count &&
           summary->profile.weight < RUNNING_SHARE_TOLD * 1000 * summary_detail_s(summary) &&
           first->kinds[TIME_RUNNING] + first->kinds[TIME_CPU] < first->self / 2;
}

/* Appends a function and how it spent its time. Percentages of that go into parentheses. */
static void say_spot(char *out, const Hotspot *spot) {
    char words[SENTENCE_SIZE];

    words_for_time(words, spot);
    say(out, isdigit((unsigned char)words[0]) ? "%s (%s)" : "%s, %s", SHORTENED(spot->name), words);
}

static void tell_wait(Opening *opening, const Summary *summary) {
    const Hotspot *first = summary->wall.spots;

    say(opening->cost, "It spent the most time in ");
    say_spot(opening->cost, first);
    say(opening->cost, ": %s.", MILLISECONDS(first->self));
}

static void tell_lock(Opening *opening, const Summary *summary) {
    const StackFunction *functions = summary->capture->evidence.functions;
    const Lock *lock = summary->locks.items;

    if (!summary->locks.count ||
        lock->waited_ms < LOCK_SHARE_TOLD * 1000 * summary_detail_s(summary))
        return;

    const char *holder = lock->holder ? functions[lock->holder].name : "another thread";
    say(opening->cost, " Its threads waited %s in all for a lock in %s, which %s held.",
        MILLISECONDS(lock->waited_ms), SHORTENED(functions[lock->waiter->function].name),
        SHORTENED(holder));
    opening->advice.has_names = true;
    FORMAT(opening->advice.text,
           "Make %s hold that lock for less time, or give each thread its own share of the data.",
           SHORTENED(holder));
}

/* What every frame of a domain spends its time on comes before what a few of them lost. */
static void tell_domain(Opening *opening, const Summary *summary, const DomainSummary *domain) {
    const Ranking *wall = &domain->all.wall;
    const Hotspot *first = wall->spots;
    char time[UNIT_TEXT_SIZE];

    say(opening->cost, "Of the time of its frames, %.0f%% goes to ",
        100 * first->self / wall->weight);
    say_spot(opening->cost, first);
    say(opening->cost, ": %s a frame.",
        units_of_time(time, first->self / (double)wall->frames * NS_PER_MS));
    opening->advice.has_names = true;
    if (first->kinds[TIME_CPU] > first->self / 2)
        COPY_STRING(
            opening->advice.text,
            "More threads want to run than there are CPUs. Close other busy programs, or use fewer threads.");
    else
        FORMAT(opening->advice.text,
               "For shorter frames, make %s %s less. `gfxmon hotspots %s --wall --bottom-up` shows "
               "its callers.",
               SHORTENED(first->name),
               first->kinds[TIME_RUNNING] + first->kinds[TIME_CPU] < first->self / 2 ? "wait"
                                                                                     : "work",
               summary->capture->head.info.id);
}

static void tell_collections(Opening *opening, const Summary *summary) {
    say(opening->cost, "Garbage collection paused it for %.1f%% of the time.",
        collections_percent(summary));
    COPY_STRING(opening->advice.text,
                "Allocate less, or keep fewer objects alive. If the heap is often nearly full, "
                "make it larger: in Java, with `-Xmx`.");
}

/* Tells what takes the time of a run that lost little to any known cause. */
static void tell_ordinary_cost(Opening *opening, const Summary *summary) {
    const Judgement *pace = &summary->verdict.pace;
    Remedy remedy = remedy_for_pace(summary);

    if (remedy.code) {
        say(opening->cost, "%s", pace->message);
        conclude(opening, remedy);
        opening->is_about_pace = true;
    } else if (summary->capture->head.launches) {
        tell_kernel(opening, summary);
    } else if (!pace->kind && collections_percent(summary) >= COLLECTING_PERCENT_MIN) {
        tell_collections(opening, summary);
    } else if (mostly_waits(summary)) {
        tell_wait(opening, summary);
        tell_lock(opening, summary);
    } else if (!pace->kind && summary->hotspot_count && capture_is_profile(summary->capture)) {
        tell_hotspot(opening, summary);
        tell_lock(opening, summary);
    } else if (!is_notable(summary, lost_ms_of(summary))) {
        say(opening->cost, "%s", pace->kind ? pace->message : "No cost was measured.");
    }
}

/* What is unexplained is told last, and only if it lost more than the main cost. */
static void tell_doubt(Opening *opening, const Summary *summary, double known_ms) {
    Losses unknown = losses_add_up(summary, CAUSE_UNKNOWN, NULL);
    double lost_ms = unknown.lost_ms;
    char *out = opening->cost;

    if (lost_ms <= known_ms || !is_notable(summary, lost_ms))
        return;
    say(out, "%s", out[0] ? " " : "");
    say_counts(out, &unknown);
    say(out, " lost %s, and %s.", MILLISECONDS(lost_ms),
        summary->capture->head.info.via == VIA_IMPORT ? "a log does not tell why"
                                                      : "too little was seen to tell why");
    if (lost_ms > DOUBT_FACTOR * known_ms && (!known_ms || remedy_for_doubt(summary).code))
        opening->advice = remedy_for_doubt(summary);
}

static void tell_cost(Opening *opening, const Summary *summary) {
    Losses known = losses_of_costliest_cause(summary);
    const DomainSummary *domain = annotations_leading_domain(summary);
    double known_ms = is_notable(summary, known.lost_ms) ? known.lost_ms : 0;

    if (domain && !summary->capture->head.launches && domain->all.wall.spots->self > known_ms)
        tell_domain(opening, summary, domain);
    else if (known_ms && (known.group || known.dip))
        tell_loss(opening, summary, &known);
    else
        tell_ordinary_cost(opening, summary);
    tell_doubt(opening, summary, known_ms);
    if (!opening->cost[0])
        say(opening->cost, "No one cause of its stutters cost much.");
}

/* These notes do not keep a profile from being useful. */
static bool has_useful_profile(const Summary *summary) {
    ReasonCode first = summary->note_count ? summary->notes->code : REASON_NONE;

    return capture_is_only_profile(summary->capture) &&
           (summary->profile.samples || summary->capture->evidence.wait_sample_count) &&
           (!first || first == REASON_NO_GRAPHICS || first == REASON_GC_NOT_MEASURED);
}

/* A crash comes before any slowness, and a fault of the recording before a wish for more of it. */
static void settle_advice(Opening *opening, const Summary *summary) {
    const CaptureHead *head = &summary->capture->head;
    Remedy *advice = &opening->advice;

    if (exit_is_crash(&head->exit) && !summary->hang)
        *advice = remedy_make(head->exit.signal == SIGKILL ? REMEDY_KILLED : REMEDY_CRASH, NULL);
    if (!advice->text[0] && has_useful_profile(summary))
        FORMAT(advice->text,
               "Run `gfxmon hotspots %s --top-down` to see which calls take the time. "
               "With `--wall`, that includes the time spent waiting.",
               head->info.id);
    if (!advice->text[0] && !head->frames && !head->launches && summary->note_count)
        COPY_STRING(advice->text, reason_info(summary->notes->code)->fix);
    if (head->exit.status && !opening->whose && (head->frames || has_useful_profile(summary)))
        *advice = remedy_make(REMEDY_FAILED, NULL);
    if (!advice->text[0])
        *advice = remedy_for_doubt(summary);
    if (!advice->text[0])
        COPY_STRING(advice->text, "This run points to nothing that you should change.");
}

static Tone find_tone(const Summary *summary) {
    if (summary->hang || exit_is_failure(&summary->capture->head.exit) ||
        lost_ms_of(summary) > summary_detail_s(summary) * 1000 * LOST_SHARE_BAD)
        return TONE_BAD;
    if (lost_ms_of(summary) > 0 || summary->lost_events > 0)
        return TONE_WARNING;
    return leading_surface(summary) ? TONE_GOOD : TONE_PLAIN;
}

void opening_compose(Opening *opening, const Summary *summary) {
    *opening = (Opening){.tone = find_tone(summary), .compiles = recurrence_of_compiles(summary)};
    (summary->hang ? tell_hang : tell_cost)(opening, summary);
    settle_advice(opening, summary);
    say_how_it_ran(opening, summary);
}

void opening_list(const Opening *opening, FactHandler *handler, void *data) {
    handler(data, LABEL_RAN, opening->ran);
    handler(data, LABEL_COST, opening->cost);
    handler(data, LABEL_ADVICE, opening->advice.text);
}

void json_add_opening(cJSON *report, const Opening *opening) {
    cJSON *object = cJSON_AddObjectToObject(report, "opening");

    cJSON_AddStringToObject(object, "ran", opening->ran);
    cJSON_AddStringToObject(object, "cost", opening->cost);
    json_add_remedy(object, &opening->advice, opening->whose);
}
