/* SPDX-License-Identifier: MIT */
#include "agent/report/report.h"

#include <ctype.h>
#include <string.h>

#include "agent/analysis/stack.h"
#include "agent/report/annotations.h"
#include "agent/report/compute.h"
#include "agent/report/figures.h"
#include "agent/report/groups.h"
#include "agent/report/locks.h"
#include "agent/report/opening.h"
#include "agent/report/style.h"
#include "agent/report/unnamed.h"
#include "agent/report/worst-dips.h"
#include "daemon/common/text.h"

#define BAR_COLUMNS 40

/* The text shows only this many of each, and the JSON has them all. */
#define SURFACES_SHOWN 8
#define DOMAINS_SHOWN 4
#define GROUPS_SHOWN 8
#define CALLS_SHOWN 6
#define HOTSPOTS_SHOWN 8

static void write_fact(void *out, const char *label, const char *text) {
    fprintf(out, "  %-11s %s\n", label, text);
}

static void write_statistics(const SurfaceSummary *surface, FILE *out) {
    fprintf(out, "  %-19s", "In milliseconds");
    FOREACH_ARRAY (statistic, statistic_infos, STATISTICS)
        fprintf(out, " %8s", statistic->word);
    fputc('\n', out);

    FOREACH_FRAME_FIGURE (figure) {
        if (surface->why_absent[figure])
            continue;
        fprintf(out, "    %-17s", frame_figure_infos[figure].title);
        FOREACH_ARRAY (value, surface->statistics[figure], STATISTICS)
            fprintf(out, isnan(*value) ? "        -" : " %8.2f", *value);
        fputc('\n', out);
    }
}

static void write_histogram(const FrameStats *stats, FILE *out) {
    int decimals = stats->bins[0].to_ms < 0.1 ? 3 : 2;

    FOREACH_ARRAY (bin, stats->bins, stats->bin_count) {
        fprintf(out, "  %8.*f to %8.*f ms %8zu%s", decimals, bin->from_ms, decimals, bin->to_ms,
                bin->frames, bin->frames ? " " : "");
        for (size_t i = howmany(bin->frames * BAR_COLUMNS, stats->fullest_bin); i > 0; i--)
            fputs("█", out);
        fputc('\n', out);
    }
}

static void write_rates(const SurfaceSummary *surface, FILE *out) {
    char title[FIGURE_TEXT_SIZE], line[4 * FIGURE_TEXT_SIZE] = "";
    double figures[RUN_FIGURES];
    FigureList rates;

    run_figures_of_rates(figures, &surface->stats);
    for (RunFigure figure = 0; figure < RUN_FIGURES; figure++)
        if (run_figure_info(figure).subject == OF_RATE)
            figure_tell(figure, figures[figure], surface, write_fact, out);

    if (!figures_list_without_freezes(&rates, title, surface))
        return;
    FOREACH_ARRAY (rate, rates.items, rates.count)
        if (rate->number[0])
            text_list_add(line, sizeof(line), "%c%s %s", tolower(rate->info.title[0]),
                          rate->info.title + 1, rate->value);
    if (line[0])
        fprintf(out, "  %s: %s\n", title, line);
}

static void write_surface(const SurfaceSummary *surface, FILE *out) {
    const Series *series = surface->series;
    char words[SERIES_WORDS_SIZE];

    words_for_series(words, series);
    style_print(out, STYLE_HEADING, "\n%s\n", words);
    fprintf(out,
            series->folded.count ? "  Frames      %zu, the last %zu in detail\n"
                                 : "  Frames      %zu\n",
            series_frames(series), series->count);

    if (frame_stats_have_average(&surface->stats) && !series->domain)
        write_rates(surface, out);
    if (frame_stats_have_average(&surface->stats))
        write_statistics(surface, out);
    figures_tell_the_rest(surface, write_fact, out);
    write_histogram(&surface->stats, out);
}

static void write_series(const Summary *summary, FILE *out) {
    size_t surfaces = summary->surface_count - summary->domain_count;

    FOREACH_ARRAY (surface, summary->surfaces, MIN(surfaces, SURFACES_SHOWN))
        write_surface(surface, out);
    if (surfaces > SURFACES_SHOWN)
        fprintf(out, "\nAnd %zu surfaces with fewer frames, which --json lists.\n",
                surfaces - SURFACES_SHOWN);

    FOREACH_ARRAY (domain, summary->domains, MIN(summary->domain_count, DOMAINS_SHOWN)) {
        write_surface(domain->surface, out);
        annotations_write_hotspots(summary->capture, domain, out);
    }
    if (summary->domain_count > DOMAINS_SHOWN)
        fprintf(out, "\nAnd %zu frame domains with less time, which --json lists.\n",
                summary->domain_count - DOMAINS_SHOWN);
}

static void write_item(void *out, const char *name, const char *text) {
    fprintf(out, "  %s: %s\n", name, text);
}

static void write_list(const Summary *summary, FactListKind kind, FILE *out) {
    FactList list = fact_list(summary, kind);

    if (list.count)
        style_print(out, STYLE_HEADING, "\n%s\n", list.title);
    list.tell(summary, list.shown, write_item, out);
    if (list.count > list.shown)
        fprintf(out, "  and %zu more, which --json lists\n", list.count - list.shown);
}

/* Lists the callers from the program's own code outwards, which is the part that its developers
 * need. Mere addresses are left to the JSON and the page. */
static void write_callers(const CaptureEvidence *evidence, StackId stack, FILE *out) {
    const StackCall *named = stack_named_call(evidence, stack);
    char line[SENTENCE_SIZE] = "";
    bool has_name = false;
    int shown = 0;

    FOREACH_CALL (call, evidence, named->caller)
        if (evidence->functions[call->function].role == evidence->functions[named->function].role &&
            shown < CALLS_SHOWN) {
            say(line, "%s%s", shown++ ? " < " : "", evidence->functions[call->function].name);
            has_name |= function_has_name(evidence, call->function);
        }
    if (has_name)
        fprintf(out, "    Called from %s\n", line);
}

/* The advice of the opening is not repeated. */
static void write_advice(const Remedy *remedy, const Opening *opening, FILE *out) {
    const char *for_developer = remedy_info(remedy->code)->for_developer;

    if (remedy->code && strcmp(remedy->text, opening->advice.text) != 0)
        fprintf(out, "    " LABEL_ADVICE ": %s\n", remedy->text);
    if (for_developer[0])
        fprintf(out, "    " LABEL_DEVELOPER ": %s\n", for_developer);
}

static void write_stutters(const Summary *summary, const Opening *opening, FILE *out) {
    const Groups *groups = &summary->groups;
    char words[SENTENCE_SIZE], when[64] = "";

    if (capture_has_minutes(summary->capture))
        FORMAT(when, " after %.3f s", summary->detail_from_s);
    if (groups->count)
        style_print(out, STYLE_HEADING, "\nStutters%s: %zu, which lost %.0f ms\n", when,
                    groups->stutter_count, groups->lost_ms);
    else if (summary->verdict.pace.kind || summary->domain_count)
        style_print(out, STYLE_HEADING, "\nStutters%s: none\n", when);

    FOREACH_ARRAY (group, groups->items, MIN(groups->count, GROUPS_SHOWN)) {
        Remedy remedy = remedy_to_show(summary, &opening->compiles, group);

        words_for_group(words, summary->capture, group);
        fprintf(out, "  %s: ", words);
        fprintf(out, "%s\n", words_for_group_loss(words, group));
        words_for_hitch(words, summary->capture, group->worst);
        fprintf(out, "    %s.\n", words);
        write_callers(&summary->capture->evidence, hitch_culprit(group->worst)->stack, out);
        write_advice(&remedy, opening, out);
    }
    if (groups->count > GROUPS_SHOWN)
        fprintf(out, "  and %zu smaller causes, which --json lists\n",
                groups->count - GROUPS_SHOWN);
}

static void write_dips(const Summary *summary, const Opening *opening, FILE *out) {
    const Dips *dips = &summary->dips;
    WorstDips worst;

    worst_dips_find(&worst, summary, &opening->compiles);
    if (dips->count)
        style_print(out, STYLE_HEADING, "\nDips: %zu, which lost %.0f ms\n", dips->count,
                    dips->lost_ms);
    FOREACH_ARRAY (shown, worst.items, worst.count) {
        fprintf(out, "  %s: %.0f ms lost\n    %s.\n", shown->title, shown->dip->lost_ms,
                shown->sentence);
        write_advice(&shown->remedy, opening, out);
    }
    if (dips->count > worst.count)
        fprintf(out, "  and %zu more, which --json lists\n", dips->count - worst.count);
}

static void write_hang(const Summary *summary, FILE *out) {
    char words[SENTENCE_SIZE];

    if (!summary->hang)
        return;
    words_for_cause(words, summary->capture, summary->hang);
    style_print(out, STYLE_WARNING, "\nHang: %s\n", words);
    words_for_hang(words, summary->capture, summary->hang);
    fprintf(out, "    %s.\n", words);
    write_callers(&summary->capture->evidence, hitch_culprit(summary->hang)->stack, out);
}

static void write_verdict(const Verdict *verdict, FILE *out) {
    if (verdict->pace.kind || verdict->warning_count)
        fputc('\n', out);
    if (verdict->pace.kind)
        fprintf(out, "Pace: %s\n", verdict->pace.message);
    FOREACH_ARRAY (warning, verdict->warnings, verdict->warning_count)
        style_print(out, STYLE_WARNING, "Warning: %s\n", warning->message);
}

static void write_hotspots(const Summary *summary, FILE *out) {
    if (!summary->hotspot_count || !capture_is_profile(summary->capture))
        return;

    style_print(out, STYLE_HEADING, "\nHot spots, of %zu samples; `gfxmon hotspots %s` has more\n",
                summary->profile.samples, summary->capture->head.info.id);
    FOREACH_ARRAY (spot, summary->hotspots, MIN(summary->hotspot_count, HOTSPOTS_SHOWN))
        if (spot->self > 0) {
            char words[SENTENCE_SIZE];

            words_for_function(words, spot->name, spot->module);
            fprintf(out, "  %5.1f%%  %s\n", 100 * spot->self / summary->profile.weight, words);
        }
}

static void write_opening(const Summary *summary, const Opening *opening, FILE *out) {
    const CaptureInfo *info = &summary->capture->head.info;
    char process[PROCESS_NAME_SIZE + 32] = "";

    if (strcmp(info->title, info->name) != 0)
        COPY_STRING(process, info->name);
    if (info->pid)
        text_list_add(process, sizeof(process), "pid %d", info->pid);
    style_print(out, STYLE_HEADING, "%s%s%s%s, capture %s\n", info->title, process[0] ? " (" : "",
                process, process[0] ? ")" : "", info->id);
    opening_list(opening, write_fact, out);
}

void report_write_brief(const Summary *summary, FILE *out) {
    Opening opening;

    opening_compose(&opening, summary);
    write_opening(summary, &opening, out);
}

void report_write(const Summary *summary, FILE *out) {
    Opening opening;

    opening_compose(&opening, summary);
    write_opening(summary, &opening, out);
    fputc('\n', out);
    facts_list(summary, write_fact, out);

    write_hang(summary, out);
    write_series(summary, out);
    write_dips(summary, &opening, out);
    write_stutters(summary, &opening, out);
    write_list(summary, LIST_PAUSES, out);
    write_list(summary, LIST_MARKS, out);
    write_list(summary, LIST_MACHINE, out);
    write_verdict(&summary->verdict, out);
    write_hotspots(summary, out);
    locks_list_table(summary, table_write_titled, out);
    write_list(summary, LIST_TASKS, out);
    write_list(summary, LIST_COUNTERS, out);
    compute_write(summary, out);
    unnamed_write_hint(summary->capture, out);

    FOREACH_ARRAY (note, summary->notes, summary->note_count)
        fprintf(out, "\n%s [%s]\n  Fix: %s\n", note->message, reason_info(note->code)->name,
                reason_info(note->code)->fix);
}
