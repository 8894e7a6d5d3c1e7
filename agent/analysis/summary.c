/* SPDX-License-Identifier: MIT */
#include "agent/analysis/summary.h"

#include <math.h>

#include "agent/analysis/hang.h"
#include "agent/analysis/scripts.h"
#include "agent/analysis/stretches.h"
#include "daemon/common/clock.h"
#include "daemon/common/text.h"

static double weight_of(const SurfaceSummary *surface) {
    return surface->series->domain ? surface_timed_ms(surface)
                                   : (double)series_frames(surface->series);
}

static int compare_surfaces(const void *left, const void *right) {
    const SurfaceSummary *a = left, *b = right;

    return COMPARE(!b->series->domain, !a->series->domain) ?: COMPARE(weight_of(b), weight_of(a)) ?: COMPARE(a->series->id, b->series->id);
}

/* A capture that was not finished ends with its last row. */
static int64_t end_of(const Capture *capture) {
    int64_t end_ns = MAX(capture->head.end_ns, capture->head.info.start_ns);

    FOREACH_ARRAY (series, capture->series, capture->series_count)
        if (series->count)
            end_ns = MAX(end_ns, series->presents[series->count - 1].time_ns);
    if (capture->usage_count)
        end_ns = MAX(end_ns, capture->usage[capture->usage_count - 1].time_ns);
    return MIN(end_ns, capture->head.part.end_ns ?: INT64_MAX);
}

static void add_usage(Summary *summary, const UsageSample *samples, size_t count) {
    const Folded *folded = &summary->capture->folded_usage;
    double cpu_ns = folded->total, time_ns = (double)folded->measured;

    summary->cpu_percent = summary->peak_memory_mb = NAN;

    /* A single sample says nothing, because it is from the moment when the driver was loading. */
    if (count + folded->count < 2)
        return;

    if (folded->most > 0)
        summary->peak_memory_mb = folded->most / (1 << 20);
    FOREACH_ARRAY (sample, samples, count)
        if (sample->rss_bytes)
            summary->peak_memory_mb =
                fmax(summary->peak_memory_mb, (double)sample->rss_bytes / (1 << 20));

    if (count) {
        cpu_ns += (double)(samples[count - 1].cpu_ns - samples[0].cpu_ns);
        time_ns += (double)(samples[count - 1].time_ns - samples[0].time_ns);
    }
    if (time_ns > 0)
        summary->cpu_percent = 100 * cpu_ns / time_ns;
}

static Reason *next_note(Summary *summary) {
    return &summary->notes[summary->note_count++];
}

/* A program with ITT tasks or counters need not have frames, and a note may already say what became
 * of them. */
static bool has_other_annotations(const Capture *capture) {
    return capture->head.apis & 1U << API_ITT &&
           (capture->annotations.task_count || capture->annotations.gauge_count ||
            capture->note_count);
}

/* A program that ends at once leaves no builds. Then only a note tells that it had no driver. */
bool capture_is_only_profile(const Capture *capture) {
    bool is_known = capture->build_count;

    FOREACH_ARRAY (build, capture->builds, capture->build_count)
        if (build->is_driver)
            return false;
    FOREACH_ARRAY (note, capture->notes, capture->note_count) {
        if (reason_explains_silence(note->code))
            return false;
        is_known |= note->code == REASON_NO_GRAPHICS;
    }
    return capture_is_profile(capture) && is_known && !capture->head.frames &&
           !capture->computed.function_count;
}

/* Returns why a capture without frames has none, or REASON_NONE if none were to be expected. */
static ReasonCode explain_no_frames(const Capture *capture) {
    if (has_other_annotations(capture) || capture->computed.function_count)
        return REASON_NONE;
    if (!capture_is_only_profile(capture))
        return REASON_NO_FRAMES;
    return capture->head.apis & 1U << API_JVM   ? REASON_NONE
           : capture->head.apis & 1U << API_ITT ? REASON_ITT_NOT_CALLED
                                                : REASON_NO_GRAPHICS;
}

bool summary_note_folding(const CaptureHead *head, Reason *note) {
    if (head->detail_ns)
        reason_set(note, REASON_DETAIL_FOLDED, "this has only what came after %.3f s",
                   (double)(head->detail_ns - head->info.start_ns) / NS_PER_S);
    return head->detail_ns;
}

static void add_folding_note(Summary *summary) {
    if (capture_has_minutes(summary->capture))
        reason_set(next_note(summary), REASON_DETAIL_FOLDED,
                   "counts, totals, averages and maxima are of the whole run. Percentiles, lows, "
                   "graphs, stutters, pauses, gaps, the pace, hot spots, launch sizes, the lists "
                   "of the longest and advice on call patterns are of the time after %.3f s only",
                   summary->detail_from_s);
    else if (summary->capture->head.part.start_ns == summary->capture->head.detail_ns + 1)
        summary->note_count +=
            summary_note_folding(&summary->capture->head, &summary->notes[summary->note_count]);
}

static void add_notes(Summary *summary) {
    const CaptureHead *head = &summary->capture->head;
    ReasonCode end =
        head->end_ns || head->recording ? reason_from_name(head->end_code) : REASON_RECORDER_DIED;
    bool timed = false, is_explained = false;

    FOREACH_ARRAY (note, summary->capture->notes, summary->capture->note_count)
        is_explained |= reason_explains_silence(note->code);
    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count)
        timed |= frame_stats_have_average(&surface->stats);

    if (reason_info(end)->level > LEVEL_INFO || end == REASON_ITT_INACTIVE)
        reason_set_plain(next_note(summary), end);
    else if (head->frames == 0 && !is_explained && explain_no_frames(summary->capture))
        reason_set_plain(next_note(summary), explain_no_frames(summary->capture));
    if (summary->surface_count > summary->domain_count && !timed)
        reason_set_plain(next_note(summary), REASON_NO_FRAME_TIMES);

    /* A user who attaches knows that the program was already running, and needs no note. */
    if (head->info.counted_before)
        reason_set(next_note(summary), REASON_DESKTOP_PROGRAM, "%lld came before this capture",
                   (long long)head->info.counted_before);
    else if (head->started_late && head->info.via != VIA_ATTACH)
        reason_set_plain(next_note(summary), REASON_STARTED_LATE);
    if (head->part.end_ns && summary->capture->computed.function_count &&
        !capture_is_profile(summary->capture))
        reason_set_plain(next_note(summary), REASON_TOTALS_NOT_CUT);
    if (summary->lost_events > 0)
        reason_set(next_note(summary), REASON_EVENTS_LOST, "%.0f of them", summary->lost_events);
}

static void add_evidence_notes(Summary *summary) {
    const CaptureHead *head = &summary->capture->head;
    const CaptureEvidence *evidence = &summary->capture->evidence;
    char missing[128] = "", fast[REASON_MESSAGE_SIZE] = "";
    bool had_unwinder = true;

    FOREACH_ARRAY (note, summary->capture->notes, summary->capture->note_count) {
        had_unwinder &= note->code != REASON_FRAMES_ONLY;
        if (note->code != REASON_DETAIL_FOLDED && note->code != REASON_NO_GRAPHICS)
            *next_note(summary) = *note;
    }
    summary->note_count +=
        scripts_note_unnamed(summary->capture, &summary->notes[summary->note_count]);
    if (had_unwinder && !evidence->is_whole && (head->frames || evidence->sample_count) &&
        head->end_ns && reason_info(reason_from_name(head->end_code))->level == LEVEL_INFO)
        reason_set_plain(next_note(summary), REASON_STACKS_LOST);

    for (int i = 0; i < COUNTER_COUNT; i++)
        if ((evidence->counters & ~evidence->counters_available) >> i & 1)
            text_list_add(missing, sizeof(missing), "%s", counter_names[i]);
    if (missing[0])
        reason_set(next_note(summary), REASON_COUNTER_UNAVAILABLE, "%s", missing);

    FOREACH_ARRAY (domain, summary->domains, summary->domain_count)
        if (domain_is_too_fast(domain->surface) && capture_is_profile(summary->capture))
            text_list_add(fast, sizeof(fast), "%.3f ms in %s", domain->surface->stats.p50_ms,
                          domain->surface->series->domain);
    if (fast[0])
        reason_set(next_note(summary), REASON_FRAMES_TOO_SHORT, "%s", fast);
}

static int add_surfaces(Summary *summary) {
    const Capture *capture = summary->capture;

    FOREACH_ARRAY (series, capture->series, capture->series_count)
        if (surface_summarise(&summary->surfaces[summary->surface_count++], capture, series) < 0)
            return -ENOMEM;
    qsort(summary->surfaces, summary->surface_count, sizeof(SurfaceSummary), compare_surfaces);

    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count) {
        DomainSummary *domain;

        if (surface->series->domain &&
            (!(domain = ARRAY_APPEND(summary->domains, summary->domain_count)) ||
             domain_summarise(domain, &summary->threads, surface) < 0))
            return -ENOMEM;
    }
    return 0;
}

/* No hang is looked for in a part that ends before the capture does, because it may end within an
 * ordinary frame. */
static int add_ending(Summary *summary) {
    const Capture *capture = summary->capture;
    const CaptureHead *head = &capture->head;
    int64_t end_ns = MIN(end_of(capture), head->stopped_ns ?: head->exit.time_ns ?: INT64_MAX);
    _cleanup_(freep) Hitch *hang = malloc(sizeof(*hang));
    int r = hang ? 0 : -ENOMEM;

    summary->after_last_frame_s = seconds_after_last_frame(capture, end_ns);
    summary->longest_blank_s = seconds_between_windows(capture);
    if (hang &&
        (!head->part.end_ns || head->part.end_ns == INT64_MAX || end_ns < head->part.end_ns))
        r = hang_find(hang, capture, summary->surfaces, summary->surface_count, end_ns);
    summary->hang = r > 0 ? TAKE(hang) : NULL;
    return MIN(r, 0);
}

/* This comes before the stutters are grouped, because a dip takes over those that are only its
 * ordinary frames. */
static int add_pace(Summary *summary) {
    const SurfaceSummary *window =
        summary->surface_count > summary->domain_count ? summary->surfaces : NULL;
    _cleanup_(stretches_clear) Stretches stretches = {};

    return stretches_cut(&stretches, summary->capture, window)
               ?: verdict_reach(&summary->verdict, &stretches, window, summary->cpu_percent)
               ?: dips_find(&summary->dips, &stretches, summary->surfaces, summary->surface_count);
}

int summary_compute(Summary *summary, const Capture *capture) {
    int64_t start_ns = MAX(capture->head.info.start_ns, capture->head.part.start_ns);

    *summary = (Summary){
        .capture = capture,
        .from_s = seconds_into(capture, start_ns),
        .duration_s = (double)MAX(end_of(capture) - start_ns, 0) / NS_PER_S,
        .detail_from_s =
            capture->head.detail_ns ? seconds_into(capture, capture->head.detail_ns) : NAN,
        .lost_events = capture->folded_gaps.total,
        .surfaces = calloc(capture->series_count + 1, sizeof(SurfaceSummary)),
    };
    if (!summary->surfaces || thread_index_build(&summary->threads, capture) < 0 ||
        add_surfaces(summary) < 0 || add_ending(summary) < 0)
        return -ENOMEM;

    FOREACH_ARRAY (gap, capture->gaps, capture->gap_count)
        summary->lost_events += (double)gap->lost;
    add_usage(summary, capture->usage, capture->usage_count);
    add_folding_note(summary);
    add_notes(summary);
    add_evidence_notes(summary);

    if (add_pace(summary) < 0 ||
        groups_compute(&summary->groups, &capture->evidence, summary->surfaces,
                       summary->surface_count) < 0 ||
        profile_select(&summary->profile, capture, &(Selection){}) < 0 ||
        (capture_is_only_profile(capture) &&
         ranking_compute(&summary->wall, capture, &(Selection){.waits = &summary->threads}) < 0) ||
        locks_find(&summary->locks, &summary->threads) < 0 ||
        compute_summarise(&summary->compute, capture) < 0 ||
        advice_give(&summary->advice, &capture->computed, &summary->compute) < 0)
        return -ENOMEM;
    summary->hotspots = hotspots_rank(&summary->profile, BY_FUNCTION, &summary->hotspot_count);
    return summary->hotspots ? 0 : -ENOMEM;
}

void summary_clear(Summary *summary) {
    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count)
        surface_clear(surface);
    free(summary->surfaces);
    free(summary->domains);
    free(summary->hang);
    thread_index_clear(&summary->threads);
    free(summary->dips.items);
    groups_clear(&summary->groups);
    profile_clear(&summary->profile);
    free(summary->hotspots);
    free(summary->locks.items);
    compute_summary_clear(&summary->compute);
    *summary = (Summary){};
}
