/* SPDX-License-Identifier: MIT */
/* Writes the section Verdict, which says in a few sentences how the program ran and what cost the
 * most. */
#include <inttypes.h>
#include <math.h>

#include "agent/html/sections.h"
#include "agent/report/causes.h"
#include "agent/report/facts.h"
#include "daemon/common/text.h"

#define LEAD "p class=\"lead\""

/* A run is shown as bad if stutters lost this share of its time. */
#define LOST_PART_BAD 0.02

#define DURATION(summary) words_for_duration((char[UNIT_TEXT_SIZE]){0}, (summary)->duration_s)

static const char *words_for_duration(char out[UNIT_TEXT_SIZE], double seconds) {
    long long whole = llround(seconds);

    if (whole < 120)
        snprintf(out, UNIT_TEXT_SIZE, "%.1f s", seconds);
    else if (whole < 3600)
        snprintf(out, UNIT_TEXT_SIZE, "%lld min %lld s", whole / 60, whole % 60);
    else
        snprintf(out, UNIT_TEXT_SIZE, "%lld h %lld min", whole / 3600, whole / 60 % 60);
    return out;
}

static const SurfaceSummary *leading_surface(const Summary *summary) {
    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count)
        if (frame_stats_have_average(&surface->stats))
            return surface;
    return NULL;
}

static void tell_frames(Page *page, const Summary *summary, const SurfaceSummary *surface) {
    const Groups *groups = &summary->groups;
    char stutters[64] = "without a stutter", time[UNIT_TEXT_SIZE], when[3 * UNIT_TEXT_SIZE];

    if (capture_has_minutes(summary->capture))
        FORMAT(when, "the last %s of %s", words_for_duration(time, summary_detail_s(summary)),
               DURATION(summary));
    else
        COPY_STRING(when, DURATION(summary));
    if (groups->stutter_count)
        FORMAT(stutters, "with %zu stutter%s", groups->stutter_count,
               PLURAL(groups->stutter_count));
    if (surface->series->domain || isnan(surface->stats.average_fps))
        page_element(page, LEAD, "Its frames%s%s took %s on average, %s in %s.",
                     surface->series->domain ? " of " : "", surface->series->domain ?: "",
                     units_of_time(time, surface->stats.average_ms * NS_PER_MS), stutters, when);
    else
        page_element(page, LEAD, "It ran at %.1f fps on average, %s in %s.",
                     surface->stats.average_fps, stutters, when);

    if (groups->count == 1 && !groups->items->cause && !groups->items->function) {
        fprintf(
            page->out,
            "<p>Stutters lost %s, and <a href=\"#stutters\">their cause is not known</a>.</p>\n",
            units_of_time(time, groups->lost_ms * NS_PER_MS));
    } else if (groups->count) {
        char cause[SENTENCE_SIZE], all[UNIT_TEXT_SIZE];

        words_for_group(cause, summary->capture, groups->items);
        page_name(page, "<p><a href=\"#cause0\">", cause, "");
        fprintf(page->out, "</a> cost the most: %s of the %s that stutters lost.</p>\n",
                groups->count > 1 ? units_of_time(time, groups->items->lost_ms * NS_PER_MS) : "all",
                units_of_time(all, groups->lost_ms * NS_PER_MS));
    }
    if (summary->verdict.pace.kind && summary->capture->evidence.checkup_count)
        page_element(page, "p", "%s", summary->verdict.pace.message);
}

static void tell_compute(Page *page, const Summary *summary, bool leads) {
    const KernelSummary *first = summary->compute.kernels;
    const DeviceTime *all = &summary->compute.all_kernels;
    int64_t launches = summary->capture->head.launches;
    char time[UNIT_TEXT_SIZE], took[2 * UNIT_TEXT_SIZE] = "";

    if (all->total_ns > 0)
        FORMAT(took, ", which took %s%s", all->timing == TIMING_DEVICE ? "" : "at most ",
               units_of_time(time, all->total_ns));
    page_element(page, leads ? LEAD : "p", "It made %" PRId64 " kernel launch%s in %s%s.", launches,
                 launches == 1 ? "" : "es", DURATION(summary), took);
    if (summary->capture->computed.kernel_count && first->time.total_ns > 0)
        page_element(page, "p", "The kernel %s cost the most: %s%s in %" PRId64 " launch%s.",
                     first->kernel->name, first->time.timing == TIMING_DEVICE ? "" : "at most ",
                     units_of_time(time, first->time.total_ns), first->kernel->launches,
                     first->kernel->launches == 1 ? "" : "es");
    if (summary->advice.count)
        fprintf(page->out, "<p>There %s <a href=\"#advice\">%zu piece%s of advice</a>.</p>\n",
                summary->advice.count == 1 ? "is" : "are", summary->advice.count,
                PLURAL(summary->advice.count));
}

static void tell_hotspot(Page *page, const Summary *summary) {
    char words[SENTENCE_SIZE];

    if (!summary->hotspot_count || !capture_is_profile(summary->capture))
        return;
    words_for_function(words, summary->hotspots->name, summary->hotspots->module);
    page_name(page, "<p>Its busiest function is <a href=\"#flame\">", words, "");
    fprintf(page->out, "</a>, with %.1f%% of the CPU time.</p>\n",
            100 * summary->hotspots->self / summary->profile.weight);
}

static void tell_ending(Page *page, const Summary *summary) {
    char words[SENTENCE_SIZE];

    if (summary->hang) {
        words_for_cause(words, summary->capture, summary->hang);
        fprintf(page->out,
                "<p class=\"caution\">After its last frame it hung for %s: <a href=\"#hang\">",
                words_for_duration((char[UNIT_TEXT_SIZE]){0}, summary->hang->duration_ms / 1000));
        page_name(page, "", words, "</a>.</p>\n");
    }
    words_for_exit(words, &summary->capture->head.exit);
    if (exit_is_failure(&summary->capture->head.exit))
        page_element(page, "p class=\"caution\"", "It %s.", words);
}

static const char *tone_of(const Summary *summary) {
    if (summary->hang || exit_is_failure(&summary->capture->head.exit) ||
        summary->groups.lost_ms > summary_detail_s(summary) * 1000 * LOST_PART_BAD)
        return "bad";
    if (summary->groups.count || summary->lost_events > 0)
        return "warning";
    return leading_surface(summary) ? "good" : "";
}

void section_verdict(Page *page, const Summary *summary) {
    const SurfaceSummary *surface = leading_surface(summary);
    const CaptureHead *head = &summary->capture->head;

    fprintf(page->out, "<div class=\"card verdict %s\">\n", tone_of(summary));
    if (surface)
        tell_frames(page, summary, surface);
    if (head->launches)
        tell_compute(page, summary, !surface);
    else if (!surface)
        page_element(page, LEAD, "There is no frame time and no kernel launch in these %s.",
                     DURATION(summary));
    tell_hotspot(page, summary);
    tell_ending(page, summary);

    FOREACH_ARRAY (warning, summary->verdict.warnings, summary->verdict.warning_count)
        page_prose(page, "p class=\"caution\"", "%s", warning->message);
    FOREACH_ARRAY (note, summary->notes, summary->note_count)
        if (reason_info(note->code)->level > LEVEL_INFO || note->code == REASON_DETAIL_FOLDED ||
            (!surface && !head->launches))
            page_element(page, "p class=\"caution\"", "%s", note->message);
    fputs("</div>\n", page->out);
}
